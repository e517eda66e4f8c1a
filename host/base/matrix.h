#pragma once

// Between arrays and Eigen's matrices.

#include <Eigen/Core>

#include "evs/array.h"

namespace evs {

using RowMajor = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// These views copy nothing.
inline Eigen::Map<RowMajor> as_matrix(Array& a) { return {a.values.data(), a.rows(), a.cols()}; }
inline Eigen::Map<const RowMajor> as_matrix(const Array& a) {
  return {a.values.data(), a.rows(), a.cols()};
}
template <class Range, class T = Range::value_type>
Eigen::Map<const Eigen::VectorX<T>> as_vector(const Range& values) {
  return {values.data(), std::ssize(values)};
}

Eigen::MatrixXd to_matrix(const Array& array);
Array to_array(const Eigen::MatrixXd& matrix);
/// With one axis.
Array to_flat_array(const Eigen::VectorXd& vector);

}  // namespace evs
