#pragma once

// Host-side arithmetic for a model's first state.

#include <optional>

#include "host/base/matrix.h"
#include "host/base/random.h"
#include "host/base/shared_array.h"
#include "host/engine/train_settings.h"

namespace evs {

using Eigen::MatrixXd;

inline Array filled(Eigen::Index size, double value) {
  return to_flat_array(Eigen::VectorXd::Constant(size, value));
}

inline Random first_random(const Config& config) {
  return Random({SeedSetting{config}.value, 0, Site::kInitialWeights});
}

/// Gaussian directions of length 1.
MatrixXd random_unit_rows(Random& random, Eigen::Index rows, Eigen::Index cols);

struct DataMoments {
  Eigen::VectorXd mean;
  MatrixXd covariance;
};
DataMoments moments_of(const SharedArray& data);

/// The training samples, with what the members of a cohort would each work out from them.
class TrainingSet {
 public:
  explicit TrainingSet(const SharedArray& rows) : samples(rows) {}

  [[nodiscard]] int inputs() const { return samples.cols(); }
  const DataMoments& moments() {
    return moments_ ? *moments_ : moments_.emplace(moments_of(samples));
  }

  const SharedArray& samples;

 private:
  std::optional<DataMoments> moments_;
};

/// [rank, inputs]: it gives the data unit covariance. Directions with no variance are left out.
/// `symmetric` asks for ZCA, which needs full rank; PCA's axes are used otherwise.
MatrixXd whitening_matrix(const MatrixXd& covariance, bool symmetric, int most_dimensions);

}  // namespace evs
