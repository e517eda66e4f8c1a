#include "host/analysis/surround.h"

#include <Eigen/Dense>

#include "host/analysis/fits.h"

namespace evs {
namespace {

constexpr double kWeakest = 0.1;
/// In standard errors. The ring's shape was fitted to the same pixels, so the usual 2 would be lax.
constexpr double kAboveNoise = 4;

bool is_same_cell(const Dog& fit, const Dog& centre) {
  return fit.is_on() == centre.is_on() &&
         std::hypot(fit.x - centre.x, fit.y - centre.y) <= 1 + centre.radius();
}

}  // namespace

// The fit gives the shapes of the two lobes, and a regression on those then gives their sizes with
// a standard error. It includes a constant, so a blob on a uniform offset has no surround.
Surround measure_surround(const Field& receptive_field, const Dog& centre) {
  const Dog fit = fit_dog(receptive_field);
  if (!is_same_cell(fit, centre)) return {0};
  const std::vector<float> drawn = draw(fit, receptive_field.size);
  const auto pixels = std::ssize(drawn);
  const auto to_array = [&](const float* values) {
    return Eigen::Map<const Eigen::ArrayXf>(values, pixels).cast<double>().eval();
  };
  const double sign = fit.is_on() ? 1 : -1;
  const Eigen::ArrayXd profile = sign * (to_array(drawn.data()) - fit.offset);
  const double centre_sum = profile.max(0).sum();
  const double ring_sum = -profile.min(0).sum();
  const bool has_ring = centre_sum > 0 && ring_sum > 1e-4 * centre_sum;
  if (!has_ring) return {0};

  Eigen::MatrixX3d lobes(pixels, 3);
  lobes << profile.max(0) / centre_sum, profile.min(0) / ring_sum, Eigen::ArrayXd::Ones(pixels);
  const Eigen::VectorXd target = sign * to_array(receptive_field.pixels.data());
  const Eigen::Matrix3d inverse = (lobes.transpose() * lobes).inverse();
  const Eigen::Vector3d sums = inverse * (lobes.transpose() * target);
  const double noise = (target - lobes * sums).squaredNorm() / static_cast<double>(pixels - 7);
  const double error = std::sqrt(noise * inverse(1, 1));
  const bool opposed = sums[0] > 0 && sums[1] > 0;
  if (!opposed) return {0};
  const double strength = sums[1] / sums[0];
  return {strength, strength >= kWeakest && sums[1] > kAboveNoise * error};
}

}  // namespace evs
