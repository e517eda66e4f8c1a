#pragma once

// What infomax needs for signals in general. A unit's source has the logistic density,
// or if it is sub-Gaussian that of two Gaussians at ±1 (Lee, Girolami and Sejnowski 1999).

#include "host/engine/workspace.h"
#include "host/models/first_state.h"

namespace evs::models {

class ExtendedInfomax {
 public:
  /// The running means by which each unit's density is chosen.
  static Tensors first_state(int64_t units);
  explicit ExtendedInfomax(Workspace& workspace) : w_(workspace) {}

  /// Shortens any sample whose drive is far longer than usual, so that it cannot overturn the
  /// weights.
  [[nodiscard]] Program limit_outliers(const Matrix& centred, const Matrix& drive) const;
  /// These replace the logistic density's terms for the sub-Gaussian units. The second needs the
  /// first to have run, and also updates the running means.
  [[nodiscard]] Program revise_loss(const Matrix& loss, const Matrix& code) const;
  [[nodiscard]] Program revise_score(const Matrix& score, const Matrix& code) const;

 private:
  /// terms += (replacement - terms) where a unit is sub-Gaussian
  [[nodiscard]] Program replace(const Matrix& terms, const Matrix& replacement) const;

  Workspace& w_;
  Matrix slope_ = w_["running.slope"];    ///< of sech² u
  Matrix power_ = w_["running.power"];    ///< of u²
  Matrix moment_ = w_["running.moment"];  ///< of u tanh u
  Matrix is_sub_ = w_.like(slope_);
  Matrix limited_ = w_.batch(slope_.cols);
  Matrix tanh_ = w_.like(limited_);
  Matrix scratch_ = w_.like(limited_);
  Matrix factors_ = w_.like(w_.input);
  Matrix lengths_ = w_.batch(1);
  Matrix input_ones_ = w_.ones(1, w_.input.cols);
};

/// Leaves out the rare rows that lie far beyond all others, which would decide the covariance
/// alone.
Array without_outliers(Array data);

/// A rotation of the whitened data to start from. Mixtures of many sources are all but Gaussian,
/// which leaves the gradient flat and each unit's kind undecided; Hyvärinen's (1999) fixed-point
/// steps need neither.
MatrixXd first_rotation(const Array& data, const Eigen::VectorXd& mean, const MatrixXd& whitening);

}  // namespace evs::models
