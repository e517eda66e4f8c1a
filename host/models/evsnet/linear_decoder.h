#pragma once

#include <vector>

#include "host/engine/arena.h"

namespace evs {

/// Fits the best affine map from a layer's responses back to the inputs, for each model of a
/// cohort, by ridge regression in closed form. The sums that it needs are formed on the device.
class LinearDecoderFit {
 public:
  LinearDecoderFit(Backend& backend, const Matrix& responses, const Matrix& inputs);

  /// Adds the batch that `responses` and `inputs` hold to the sums.
  [[nodiscard]] Program accumulate() const;

  /// For each model [units, pixels]: what each unit adds to the decoded input. `ridge` is added to
  /// the diagonal of the responses' covariance.
  std::vector<Array> solve(double ridge);

 private:
  Backend& backend_;
  Arena arena_;
  Matrix responses_;
  Matrix inputs_;
  Matrix ones_;
  Matrix count_;
  Matrix response_sums_;
  Matrix input_sums_;
  Matrix response_products_;
  Matrix cross_products_;
};

}  // namespace evs
