#pragma once

// The two ideal receptive fields. Lengths are in pixels, with x along a row and y down the rows,
// and the first pixel's centre at (0, 0). Angles are in radians and turn from x towards y.

#include <cmath>
#include <span>
#include <vector>

namespace evs {

/// The n of n * n, or 0 if the count is no square above 1.
inline int64_t square_side(int64_t count) {
  const auto side = std::llround(std::sqrt(count));
  return count > 1 && side * side == count ? side : 0;
}

/// A square field's pixels, row by row.
struct Field {
  std::span<const float> pixels;
  int size = 0;

  [[nodiscard]] double at(int x, int y) const { return pixels[y * size + x]; }
};

struct Point {
  double x = 0;
  double y = 0;
};

/// centre_gain G(centre_sigma) - surround_gain G(surround_sigma) + offset, where G peaks at 1.
struct Dog {
  double x = NAN;
  double y = NAN;
  double centre_sigma = NAN;
  double surround_sigma = NAN;
  double centre_gain = NAN;
  double surround_gain = NAN;
  double offset = NAN;
  double explained = NAN;  ///< share of the field's variance

  [[nodiscard]] double at(double px, double py) const;
  [[nodiscard]] bool is_on() const { return centre_gain > surround_gain; }
  /// Where the profile has fallen to half of its peak.
  [[nodiscard]] double radius() const;
};

/// amplitude exp(-u²/2σx² - v²/2σy²) cos(2π frequency u + phase) + offset, where u runs across the
/// stripes, in the direction `orientation`, and v along them.
struct Gabor {
  double x = NAN;
  double y = NAN;
  double orientation = NAN;  ///< in [0, π)
  double frequency = NAN;    ///< cycles per pixel
  double sigma_x = NAN;
  double sigma_y = NAN;
  double phase = NAN;
  double amplitude = NAN;
  double offset = NAN;
  double explained = NAN;

  [[nodiscard]] double at(double px, double py) const;
  [[nodiscard]] double n_x() const { return sigma_x * frequency; }
  [[nodiscard]] double n_y() const { return sigma_y * frequency; }
  /// And so no mere blob.
  [[nodiscard]] bool is_striped() const { return n_y() >= 0.2; }
};

template <class Shape>
std::vector<float> draw(const Shape& shape, int size) {
  std::vector<float> pixels;
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) pixels.push_back(static_cast<float>(shape.at(x, y)));
  }
  return pixels;
}

}  // namespace evs
