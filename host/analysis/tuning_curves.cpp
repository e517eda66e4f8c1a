#include "host/analysis/tuning_curves.h"

#include <boost/math/interpolators/cardinal_cubic_b_spline.hpp>
#include <complex>
#include <numbers>

#include "host/analysis/battery.h"
#include "host/base/matrix.h"

namespace evs {
namespace {

/// An end repeats its last value.
Values smoothed(const Values& curve, double side) {
  Values result(curve.size());
  for (size_t i = 0; i < curve.size(); ++i) {
    const double neighbours = curve[i > 0 ? i - 1 : i] + curve[std::min(i + 1, curve.size() - 1)];
    result[i] = (curve[i] + side * neighbours) / (1 + 2 * side);
  }
  return result;
}

Values interpolated(const Values& curve, int parts) {
  const boost::math::interpolators::cardinal_cubic_b_spline<double> spline(curve.data(),
                                                                           curve.size(), 0, parts);
  Values fine((curve.size() - 1) * parts + 1);
  for (size_t i = 0; i < fine.size(); ++i) fine[i] = spline(static_cast<double>(i));
  return fine;
}

/// How far from the peak, in that direction, the curve first falls to the level.
double distance_to(double level, const Values& curve, int peak, int direction, int reach) {
  for (int i = 1, at = peak + direction; i <= reach && at >= 0 && at < std::ssize(curve);
       ++i, at += direction) {
    if (curve[at] <= level) return i - (level - curve[at]) / (curve[at - direction] - curve[at]);
  }
  return NAN;
}

struct ContrastShapes {
  std::vector<ContrastFit> fits;
  Eigen::MatrixXd curves;  ///< a row of length 1 for each
};

ContrastShapes contrast_shapes() {
  constexpr int kExponents = 111;
  constexpr int kMidpoints = 129;
  const Eigen::ArrayXd contrasts = as_vector(kBatteryContrasts);
  ContrastShapes all{.curves = Eigen::MatrixXd(kExponents * kMidpoints, contrasts.size())};
  for (const double exponent : Eigen::ArrayXd::LinSpaced(kExponents, 0.5, 6).eval()) {
    const Eigen::ArrayXd powers = contrasts.pow(exponent);
    for (int i = 0; i < kMidpoints; ++i) {
      const double c50 = Bins{0.03, 3, kMidpoints - 1, true}.edge(i);
      all.curves.row(std::ssize(all.fits)) =
          (powers / (powers + std::pow(c50, exponent))).matrix().normalized();
      all.fits.push_back({c50, exponent});
    }
  }
  return all;
}

}  // namespace

double modulation(const Values& curve) {
  const double step = 2 * std::numbers::pi / static_cast<double>(curve.size());
  std::complex<double> first;
  double sum = 0;
  for (size_t i = 0; i < curve.size(); ++i) {
    first += std::polar(curve[i], step * static_cast<double>(i));
    sum += curve[i];
  }
  return std::abs(first) / sum;
}

double peak_width(const Values& curve, double side, bool periodic) {
  constexpr int kParts = 15;
  // Three periods in a row let the middle one be treated as any other curve.
  Values whole = curve;
  for (int copy = 0; periodic && copy < 2; ++copy) whole.append_range(curve);
  const Values fine = interpolated(smoothed(whole, side), kParts);
  const int period = kParts * static_cast<int>(curve.size());
  const int margin = periodic ? period : 0;
  const auto peak =
      static_cast<int>(std::max_element(fine.begin() + margin, fine.end() - margin) - fine.begin());
  const double level = fine[peak] / std::numbers::sqrt2;
  return (distance_to(level, fine, peak, -1, period) + distance_to(level, fine, peak, 1, period)) /
         kParts;
}

ContrastFit fit_contrast_response(const Values& responses) {
  static const ContrastShapes shapes = contrast_shapes();
  Eigen::Index best = 0;
  const double match = (shapes.curves * as_vector(responses)).maxCoeff(&best);
  return match > 0 ? shapes.fits[best] : ContrastFit{};
}

}  // namespace evs
