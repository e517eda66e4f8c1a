#pragma once

// How many bits about a patch survive a stage with Gaussian noise. docs/physiology.md says what
// each figure is a bound on, and when.

#include <Eigen/Core>

#include "evs/array.h"
#include "kernels/backend.h"

namespace evs {

/// Bits a patch.
struct Information {
  double channel = NAN;  ///< the most that this stage's own noise lets through
  double upper = NAN;    ///< the least `channel` of this stage and those before it
  double decoded = NAN;  ///< what a linear decoder gets back
};

/// The inputs of a channel, of which the first `fitted` fit a decoder and the rest test it.
class InformationMeter {
 public:
  /// The back end forms the large products, and must outlive it.
  InformationMeter(Backend& backend, Array inputs, int fitted);

  /// Whether there are enough inputs to measure that many values of each.
  [[nodiscard]] bool suffices_for(int columns) const;

  /// ½ log det(I + covariance / deviation²), for noise that is added to the inputs themselves.
  [[nodiscard]] double input_channel(double deviation) const;

  /// Of values with a row for each input, to which noise of that deviation is still to be added.
  /// Its `upper` is left open, as is its `channel` if there is no such noise. All is NaN if there
  /// are too few inputs for that many values.
  [[nodiscard]] Information measure(Array values, double deviation) const;

 private:
  /// Mean products of two arrays' columns.
  struct Moments {
    Eigen::MatrixXd fitted;
    Eigen::MatrixXd tested;
  };
  [[nodiscard]] Moments moments(const Array& a, const Array& b) const;
  [[nodiscard]] double channel(const Moments& own, double deviation) const;

  Backend& backend_;
  Array inputs_;
  int fitted_;
  Moments of_inputs_;
  Eigen::MatrixXd directions_;  ///< those in which the inputs vary
};

}  // namespace evs
