#pragma once

// Host-side arithmetic for a model's first state.

#include <Eigen/Core>

#include "evs/array.h"
#include "evs/config.h"
#include "host/base/random.h"

namespace evs::classic {

using Eigen::MatrixXd;

MatrixXd to_matrix(const Array& array);
Array to_array(const MatrixXd& matrix);
Array to_vector(const Eigen::VectorXd& vector);
inline Array filled(Eigen::Index size, double value) {
  return to_vector(Eigen::VectorXd::Constant(size, value));
}

inline Random first_random(const Config& config) {
  return Random({config.seed("seed"), 0, Site::kInitialWeights});
}

/// Gaussian directions of length 1.
MatrixXd random_unit_rows(Random& random, Eigen::Index rows, Eigen::Index cols);

struct DataMoments {
  Eigen::VectorXd mean;
  MatrixXd covariance;
};
DataMoments moments_of(const Array& data);

/// [rank, inputs]: it gives the data unit covariance. Directions with no variance are left out.
/// `symmetric` asks for ZCA, which needs full rank; PCA's axes are used otherwise.
MatrixXd whitening_matrix(const MatrixXd& covariance, bool symmetric, int most_dimensions);

}  // namespace evs::classic
