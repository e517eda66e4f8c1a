#include "host/base/matrix.h"

namespace evs {

Eigen::MatrixXd to_matrix(const Array& array) { return as_matrix(array).cast<double>(); }

Array to_array(const Eigen::MatrixXd& matrix) {
  Array array({matrix.rows(), matrix.cols()});
  as_matrix(array) = matrix.cast<float>();
  return array;
}

Array to_flat_array(const Eigen::VectorXd& vector) {
  Array array = to_array(vector);
  array.shape = {vector.size()};
  return array;
}

}  // namespace evs
