#include "host/analysis/fits.h"

#include <algorithm>
#include <numbers>

#include "host/analysis/separable_fit.h"
#include "host/base/statistics.h"
#include "kernels/cpu/fft.h"
#include "kernels/math/spectrum.h"

namespace evs {
namespace {

using Eigen::ArrayXd;
using Eigen::VectorXd;
using std::numbers::pi;

VectorXd vector_of(std::initializer_list<double> values) {
  return Eigen::Map<const VectorXd>(values.begin(), std::ssize(values));
}

/// Parameters: x, y, the centre's sigma, and the surround's as a multiple of it.
class DogShape final : public SeparableShape {
 public:
  explicit DogShape(int size) : SeparableShape(size) {
    const double n = size;
    lowest = vector_of({-1, -1, 0.3, 1.1});  // the gains diverge as the two sigmas meet
    highest = vector_of({n, n, n / 4, 6});
  }

  Eigen::MatrixX2d patterns(const VectorXd& p) override {
    p_ = p;
    squared_ = (x_ - p[0]).square() + (y_ - p[1]).square();
    both_.resize(x_.size(), 2);
    both_.col(0) = (squared_ * (-0.5 / std::pow(p[2], 2))).exp();
    both_.col(1) = (squared_ * (-0.5 / std::pow(p[2] * p[3], 2))).exp();
    return both_;
  }

  [[nodiscard]] Eigen::MatrixXd slopes(const Eigen::Vector2d& weights) const override {
    const ArrayXd surround = both_.col(1) * (weights[1] / std::pow(p_[2] * p_[3], 2));
    const ArrayXd sum = both_.col(0).array() * (weights[0] / std::pow(p_[2], 2)) + surround;
    Eigen::MatrixXd all(x_.size(), 4);
    all << sum * (x_ - p_[0]), sum * (y_ - p_[1]), sum * squared_ / p_[2],
        surround * squared_ / p_[3];
    return all;
  }

  /// A surround opposes its centre.
  [[nodiscard]] bool allows(const Eigen::Vector2d& weights) const override {
    return weights[0] * weights[1] <= 0;
  }

 private:
  VectorXd p_;
  ArrayXd squared_;
  Eigen::MatrixX2d both_;
};

/// Parameters: x, y, orientation, frequency and the two sigmas. The patterns are the even and the
/// odd Gabor.
class GaborShape final : public SeparableShape {
 public:
  explicit GaborShape(int size) : SeparableShape(size), size_(size) {
    const double n = size;
    lowest = vector_of({-1, -1, -2 * pi, 0.01, 0.4, 0.4});
    highest = vector_of({n, n, 2 * pi, 0.6, n, n});
  }

  Eigen::MatrixX2d patterns(const VectorXd& p) override {
    p_ = p;
    u_ = (x_ - p[0]) * std::cos(p[2]) + (y_ - p[1]) * std::sin(p[2]);
    v_ = (y_ - p[1]) * std::cos(p[2]) - (x_ - p[0]) * std::sin(p[2]);
    const ArrayXd envelope = (-0.5 * ((u_ / p[4]).square() + (v_ / p[5]).square())).exp();
    // A plane wave is the product of one along x and one along y, which spares most of the sines.
    const auto wave = [&](double centre, double share) -> Eigen::VectorXcd {
      const ArrayXd distance = ArrayXd::LinSpaced(size_, 0, size_ - 1) - centre;
      return (distance * std::complex(0.0, 2 * pi * p[3] * share)).exp();
    };
    const Eigen::ArrayXcd plane =
        (wave(p[0], std::cos(p[2])) * wave(p[1], std::sin(p[2])).transpose()).reshaped();
    both_.resize(x_.size(), 2);
    both_ << envelope * plane.real(), envelope * plane.imag();
    return both_;
  }

  [[nodiscard]] Eigen::MatrixXd slopes(const Eigen::Vector2d& weights) const override {
    const ArrayXd value = both_ * weights;
    const ArrayXd by_phase = both_ * Eigen::Vector2d(weights[1], -weights[0]);
    const ArrayXd by_u = 2 * pi * p_[3] * by_phase - value * u_ / std::pow(p_[4], 2);
    const ArrayXd by_v = -value * v_ / std::pow(p_[5], 2);
    const double c = std::cos(p_[2]);
    const double s = std::sin(p_[2]);
    Eigen::MatrixXd all(x_.size(), 6);
    all << s * by_v - c * by_u, -s * by_u - c * by_v, by_u * v_ - by_v * u_, 2 * pi * by_phase * u_,
        value * u_.square() / std::pow(p_[4], 3), value * v_.square() / std::pow(p_[5], 3);
    return all;
  }

 private:
  int size_;
  VectorXd p_;
  ArrayXd u_;
  ArrayXd v_;
  Eigen::MatrixX2d both_;
};

bool can_fit(const Field& field) {
  return field.size >= 4 && std::ranges::min(field.pixels) < std::ranges::max(field.pixels);
}

/// Scaled to a peak of 1, so that powers of it stay in range.
std::vector<float> centred(const Field& field) {
  const double middle = mean(to_values(field.pixels));
  const double peak =
      std::max(std::ranges::max(field.pixels) - middle, middle - std::ranges::min(field.pixels));
  std::vector<float> pixels;
  for (const float value : field.pixels)
    pixels.push_back(static_cast<float>((value - middle) / peak));
  return pixels;
}

Point pixel_at(int64_t index, int size) {
  const std::div_t pixel = std::div(static_cast<int>(index), size);
  return {static_cast<double>(pixel.rem), static_cast<double>(pixel.quot)};
}

Point strongest_pixel(const std::vector<float>& pixels, int size) {
  const auto peak = std::ranges::max_element(pixels, {}, [](float v) { return std::abs(v); });
  return pixel_at(peak - pixels.begin(), size);
}

/// Weighted by the fourth power, so that noise all over the patch does not pull it to the middle.
Point centroid(const std::vector<float>& pixels, int size) {
  Point sum;
  double total = 0;
  for (int i = 0; i < size * size; ++i) {
    const double weight = std::pow(pixels[i], 4);
    sum = {sum.x + weight * pixel_at(i, size).x, sum.y + weight * pixel_at(i, size).y};
    total += weight;
  }
  return {sum.x / total, sum.y / total};
}

/// In cycles per pixel.
Point strongest_frequency(const std::vector<float>& pixels, int size) {
  const int padded = 4 * size;
  const auto spectrum = cpu::spectrum_of(pixels, size, padded);
  const auto peak = std::ranges::max_element(spectrum, {}, [](auto z) { return std::norm(z); });
  const std::div_t bin = std::div(static_cast<int>(peak - spectrum.begin()), padded);
  return {signed_frequency(bin.rem, padded) / (4.0 * size),
          signed_frequency(bin.quot, padded) / (4.0 * size)};
}

}  // namespace

Dog fit_dog(const Field& field) {
  if (!can_fit(field)) return {};
  const auto [x, y] = strongest_pixel(centred(field), field.size);
  DogShape shape(field.size);
  const SeparableFit fit = fit_separable(
      shape, field, {vector_of({x, y, 1, 2}), vector_of({x, y, field.size / 8.0, 2.5})});
  const VectorXd& p = fit.parameters;
  return {p[0],       p[1],         p[2], p[2] * p[3], fit.weights[0], 0 - fit.weights[1],
          fit.offset, fit.explained};
}

Gabor fit_gabor(const Field& field) {
  if (!can_fit(field)) return {};
  const std::vector<float> pixels = centred(field);
  const Point peak = strongest_pixel(pixels, field.size);
  const Point middle = centroid(pixels, field.size);
  const Point wave = strongest_frequency(pixels, field.size);
  const double angle = std::atan2(wave.y, wave.x);
  const double frequency = std::hypot(wave.x, wave.y);
  const double width = field.size / 8.0;
  GaborShape shape(field.size);
  const SeparableFit fit =
      fit_separable(shape, field,
                    {vector_of({peak.x, peak.y, angle, frequency, 1.5, 1.5}),
                     vector_of({middle.x, middle.y, angle, frequency, width, 2 * width}),
                     // The spectrum of a field in a corner can peak on the wrong diagonal.
                     vector_of({peak.x, peak.y, -angle, frequency, width, width})});

  const VectorXd& p = fit.parameters;
  // Vertical stripes are 0, also when the fit ends a hair below it.
  constexpr double kHair = 1e-3;
  const double half_turns = std::floor((p[2] + kHair) / pi);  // each one mirrors the phase
  const double phase = std::atan2(-fit.weights[1], fit.weights[0]);
  return {
      p[0],       p[1],         std::max(0.0, p[2] - half_turns * pi),          p[3],
      p[4],       p[5],         std::fmod(half_turns, 2) == 0 ? phase : -phase, fit.weights.norm(),
      fit.offset, fit.explained};
}

}  // namespace evs
