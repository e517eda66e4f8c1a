#include "host/base/shapes.h"

#include <numbers>

namespace evs {
namespace {

double bell(double distance, double sigma) {
  return std::exp(-distance * distance / (2 * sigma * sigma));
}

}  // namespace

double Dog::at(double px, double py) const {
  const double r = std::hypot(px - x, py - y);
  return centre_gain * bell(r, centre_sigma) - surround_gain * bell(r, surround_sigma) + offset;
}

double Dog::radius() const {
  const double peak = centre_gain - surround_gain;
  double inside = 0;
  double outside = 6 * surround_sigma;
  for (int i = 0; i < 30; ++i) {
    const double middle = (inside + outside) / 2;
    ((at(x + middle, y) - offset) / peak > 0.5 ? inside : outside) = middle;
  }
  return outside;
}

double Gabor::at(double px, double py) const {
  const double u = (px - x) * std::cos(orientation) + (py - y) * std::sin(orientation);
  const double v = (py - y) * std::cos(orientation) - (px - x) * std::sin(orientation);
  const double wave = std::cos(2 * std::numbers::pi * frequency * u + phase);
  return amplitude * bell(u, sigma_x) * bell(v, sigma_y) * wave + offset;
}

}  // namespace evs
