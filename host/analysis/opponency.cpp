#include "host/analysis/opponency.h"

#include <Eigen/LU>

#include "host/analysis/separation.h"
#include "host/base/matrix.h"

namespace evs {
namespace {

ColourWeights as_weights(const Eigen::Vector3d& direction) {
  const Eigen::Vector3d weights = direction / direction.lpNorm<1>();
  return {weights[0], weights[1], weights[2]};
}

/// Weights on the cones that give every light the same response as these on red, green and blue.
Eigen::Vector3d on_cones(const Eigen::Vector3d& rgb) {
  const Eigen::Matrix3d transposed = Eigen::Matrix3d::NullaryExpr(
      [](Eigen::Index primary, Eigen::Index cone) { return double{kConesFromRgb[cone][primary]}; });
  return transposed.inverse() * rgb;
}

/// L and M are so alike that a filter with equal weights on red, green and blue opposes them. The
/// rule is therefore applied to the model's own planes, whichever they are.
ColourKind colour_kind_of(const ColourWeights& weights) {
  const auto [red, green, blue] = weights;
  if (red * green < 0 && std::abs(red - green) > std::abs(blue) &&
      std::min(std::abs(red), std::abs(green)) > 0.05)
    return ColourKind::kRedGreen;
  return blue * (red + green) < 0 && std::abs(blue) > 0.3 ? ColourKind::kBlueYellow
                                                          : ColourKind::kAchromatic;
}

}  // namespace

Opponency measure_opponency(std::span<const float> field, const InputShape& shape,
                            ColourSpace space) {
  const Eigen::MatrixXd planes = in_parts(field, shape.planes());
  Eigen::MatrixXd by_colour(3, shape.frames * planes.cols());
  for (Eigen::Index frame = 0; frame < shape.frames; ++frame)
    by_colour.middleCols(frame * planes.cols(), planes.cols()) = planes.middleRows(3 * frame, 3);
  const auto [profile, pattern, powers] = separate(by_colour);
  Opponency found{
      as_weights(profile),
      as_weights(space == ColourSpace::kRgb ? on_cones(profile) : Eigen::Vector3d(profile)),
      powers[0] / powers.sum()};
  if (!(found.purity >= 0.5)) return found;
  found.kind = colour_kind_of(found.own);
  const double balance = pattern.reshaped(planes.cols(), shape.frames).colwise().sum().lpNorm<1>();
  found.is_double = found.kind != ColourKind::kAchromatic && balance < 0.5 * pattern.lpNorm<1>();
  return found;
}

void make_grey(Array& fields) {
  const int64_t pixels = fields.shape.back() * fields.shape.back();
  for (int64_t first = 0; first < std::ssize(fields.values); first += 3 * pixels) {
    Eigen::Map<RowMajor> colours(&fields.values[first], 3, pixels);
    colours.rowwise() = colours.colwise().mean().eval();
  }
}

}  // namespace evs
