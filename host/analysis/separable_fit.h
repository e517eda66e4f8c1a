#pragma once

// Least squares for a shape that is a weighted sum of two patterns and an offset. The weights are
// solved linearly inside each step (variable projection), so only the patterns' own parameters are
// searched.

#include <Eigen/Core>
#include <vector>

#include "host/base/shapes.h"

namespace evs {

class SeparableShape {
 public:
  explicit SeparableShape(int size);
  virtual ~SeparableShape() = default;

  /// The two patterns, as columns.
  virtual Eigen::MatrixX2d patterns(const Eigen::VectorXd& parameters) = 0;
  /// The weighted sum's derivative by each parameter, at those last given to patterns().
  [[nodiscard]] virtual Eigen::MatrixXd slopes(const Eigen::Vector2d& weights) const = 0;
  /// If it says no, the second pattern is left out.
  [[nodiscard]] virtual bool allows(const Eigen::Vector2d& /*weights*/) const { return true; }

  Eigen::VectorXd lowest;
  Eigen::VectorXd highest;

 protected:
  Eigen::ArrayXd x_;  ///< of each pixel
  Eigen::ArrayXd y_;
};

struct SeparableFit {
  Eigen::VectorXd parameters;
  Eigen::Vector2d weights;
  double offset = 0;
  double explained = 0;
};

/// The best fit from any of the starts. The field must not be constant, and must have more pixels
/// than the shape has parameters.
SeparableFit fit_separable(SeparableShape& shape, const Field& field,
                           const std::vector<Eigen::VectorXd>& starts);

}  // namespace evs
