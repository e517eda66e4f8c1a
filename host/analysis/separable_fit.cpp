#include "host/analysis/separable_fit.h"

#include <Eigen/Cholesky>
#include <unsupported/Eigen/LevenbergMarquardt>

namespace evs {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The solver knows no bounds, so it moves angles whose sines span each parameter's range.
class Problem : public Eigen::DenseFunctor<double> {
 public:
  Problem(SeparableShape& shape, const Field& field)
      : DenseFunctor(static_cast<int>(shape.lowest.size()), field.size * field.size),
        shape_(shape),
        middle_((shape.highest + shape.lowest) / 2),
        reach_((shape.highest - shape.lowest) / 2),
        target_(Eigen::Map<const Eigen::VectorXf>(field.pixels.data(), values()).cast<double>()),
        mean_(target_.mean()),
        scale_((target_.array() - mean_).matrix().norm()) {
    target_ = (target_.array() - mean_) / scale_;
  }

  /// A start on a bound would have no slope to leave by.
  [[nodiscard]] VectorXd to_angles(const VectorXd& parameters) const {
    return ((parameters.array() - middle_) / reach_).min(0.995).max(-0.995).asin();
  }

  int operator()(const VectorXd& angles, VectorXd& residual) {
    move_to(angles);
    residual = patterns_ * weights_ - target_;
    return 0;
  }

  /// Kaufman's approximation: the slopes, less what the weights could do in their place.
  int df(const VectorXd& angles, MatrixXd& jacobian) {
    move_to(angles);
    const VectorXd by_angle = reach_ * angles.array().cos();
    jacobian = shape_.slopes(weights_) * by_angle.asDiagonal();
    jacobian.rowwise() -= jacobian.colwise().mean().eval();
    jacobian -=
        patterns_.lazyProduct(gram_.solve(patterns_.transpose().lazyProduct(jacobian)).eval());
    return 0;
  }

  SeparableFit result(const VectorXd& angles) {
    move_to(angles);
    return {to_parameters(angles), scale_ * weights_, mean_ - scale_ * pattern_means_.dot(weights_),
            1 - (patterns_ * weights_ - target_).squaredNorm()};
  }

 private:
  [[nodiscard]] VectorXd to_parameters(const VectorXd& angles) const {
    return middle_ + reach_ * angles.array().sin();
  }

  void move_to(const VectorXd& angles) {
    if (angles_.size() > 0 && angles_ == angles) return;
    angles_ = angles;
    patterns_ = shape_.patterns(to_parameters(angles));
    pattern_means_ = patterns_.colwise().mean();
    patterns_.rowwise() -= pattern_means_.transpose();
    solve_weights();
    if (shape_.allows(weights_)) return;
    patterns_.col(1).setZero();
    solve_weights();
  }

  void solve_weights() {
    // The ridge keeps a pattern that has all but vanished from taking a huge weight.
    constexpr double kRidge = 1e-7;
    gram_.compute(patterns_.transpose().lazyProduct(patterns_) +
                  kRidge * Eigen::Matrix2d::Identity());
    weights_ = gram_.solve(patterns_.transpose() * target_);
  }

  SeparableShape& shape_;
  Eigen::ArrayXd middle_;
  Eigen::ArrayXd reach_;
  VectorXd target_;  ///< with mean 0 and length 1, which also takes care of the offset
  double mean_;
  double scale_;
  VectorXd angles_;
  Eigen::MatrixX2d patterns_;
  Eigen::Vector2d pattern_means_;
  Eigen::LDLT<Eigen::Matrix2d> gram_;
  Eigen::Vector2d weights_;
};

}  // namespace

SeparableShape::SeparableShape(int size) : x_(size * size), y_(size * size) {
  for (int i = 0; i < size * size; ++i) {
    const std::div_t pixel = std::div(i, size);
    x_[i] = pixel.rem;
    y_[i] = pixel.quot;
  }
}

SeparableFit fit_separable(SeparableShape& shape, const Field& field,
                           const std::vector<VectorXd>& starts) {
  Problem problem(shape, field);
  SeparableFit best = problem.result(problem.to_angles(starts.front()));
  for (const VectorXd& start : starts) {
    VectorXd angles = problem.to_angles(start);
    Eigen::LevenbergMarquardt<Problem> solver(problem);
    solver.setMaxfev(40);
    solver.setFtol(1e-4);
    // Small first steps, in the angles' own scale: a long one would wrap around the sine.
    solver.setExternalScaling(true);
    solver.diag() = VectorXd::Ones(angles.size());
    solver.setFactor(0.05);
    solver.minimize(angles);
    if (SeparableFit fit = problem.result(angles); fit.explained > best.explained) best = fit;
  }
  return best;
}

}  // namespace evs
