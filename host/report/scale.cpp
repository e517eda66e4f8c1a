#include "host/report/scale.h"

#include <fmt/format.h>

#include <algorithm>

namespace evs {
namespace {

/// 1, 2 or 5 times a power of ten, to cut the span into about five.
double round_step(double span) {
  const double power = std::pow(10, std::floor(std::log10(span / 6)));
  for (const double factor : {1, 2, 5}) {
    if (span / (factor * power) <= 7) return factor * power;
  }
  return 10 * power;
}

std::vector<double> even_ticks(double low, double high) {
  const double step = round_step(high - low);
  const double first = std::ceil(low / step - 1e-9);
  std::vector<double> ticks;
  for (int i = 0; i < 12 && (first + i) * step <= high + 1e-9 * step; ++i) {
    ticks.push_back((first + i) * step + 0.0);
  }
  return ticks;
}

std::vector<double> logarithmic_ticks(double low, double high) {
  const auto first = static_cast<int>(std::floor(std::log10(low)));
  const auto last = static_cast<int>(std::ceil(std::log10(high)));
  const std::vector<int> factors = last - first > 3 ? std::vector{1} : std::vector{1, 2, 5};
  std::vector<double> ticks;
  for (int power = first; power <= last; power += 1 + (last - first) / 8) {
    for (const int factor : factors) {
      const double tick = factor * std::pow(10, power);
      if (tick >= low * 0.999 && tick <= high * 1.001) ticks.push_back(tick);
    }
  }
  return ticks.size() > 2 ? ticks : even_ticks(low, high);
}

}  // namespace

Scale::Scale(Axis axis, std::vector<double> values, double first_pixel, double last_pixel)
    : axis_(std::move(axis)), first_pixel_(first_pixel), last_pixel_(last_pixel) {
  if (!axis_.categories.empty()) {
    axis_.low = -0.6;
    axis_.high = static_cast<double>(axis_.categories.size()) - 0.4;
  }
  if (!std::isnan(axis_.low)) values.push_back(axis_.low);
  if (values.empty()) values = {1};
  const auto [least, most] = std::ranges::minmax(values);
  if (least <= 0) axis_.logarithmic = false;
  const double span = warp(most) - warp(least);
  const double margin =
      span > 1e-6 * std::abs(warp(most)) ? span / 25 : 0.5 + std::abs(warp(most)) / 2;
  if (std::isnan(axis_.low))
    axis_.low = axis_.logarithmic ? least / std::exp(margin) : least - margin;
  if (std::isnan(axis_.high))
    axis_.high = axis_.logarithmic ? most * std::exp(margin) : most + margin;
}

double Scale::warp(double value) const { return axis_.logarithmic ? std::log(value) : value; }

double Scale::operator()(double value) const {
  return std::lerp(first_pixel_, last_pixel_,
                   (warp(value) - warp(axis_.low)) / (warp(axis_.high) - warp(axis_.low)));
}

std::vector<Tick> Scale::ticks() const {
  std::vector<Tick> all;
  all.reserve(axis_.categories.size());
  for (const std::string& name : axis_.categories) {
    all.push_back({static_cast<double>(all.size()), name});
  }
  if (!all.empty()) return all;
  const auto [low, high] = std::minmax(axis_.low, axis_.high);
  for (const double value :
       axis_.logarithmic ? logarithmic_ticks(low, high) : even_ticks(low, high)) {
    all.push_back({value, fmt::format("{:.6g}", value)});
  }
  return all;
}

}  // namespace evs
