#include "host/analysis/pooling.h"

#include <algorithm>
#include <complex>
#include <numbers>

#include "host/base/statistics.h"

namespace evs {
namespace {

using std::numbers::pi;

/// The shortest arc that holds all of the angles, in degrees.
double arc_of(Values angles, double period) {
  for (double& angle : angles) angle -= period * std::floor(angle / period);
  std::ranges::sort(angles);
  double widest_gap = angles.front() + period - angles.back();
  for (size_t i = 1; i < angles.size(); ++i)
    widest_gap = std::max(widest_gap, angles[i] - angles[i - 1]);
  return std::max(0.0, period - widest_gap) * 180 / pi;
}

double alignment_of(const Values& orientations) {
  Values pairs;
  for (size_t a = 0; a < orientations.size(); ++a) {
    for (size_t b = 0; b < a; ++b)
      pairs.push_back(std::cos(2 * (orientations[a] - orientations[b])));
  }
  return mean(pairs);
}

/// Each carrier's phase at the mean centre, with all of them running the same way.
Values common_phases(const std::vector<Gabor>& gabors) {
  std::complex<double> centre;
  std::complex<double> axis;
  for (const Gabor& g : gabors) {
    centre += std::complex(g.x, g.y) / static_cast<double>(gabors.size());
    axis += std::polar(1.0, 2 * g.orientation);
  }
  Values phases;
  for (const Gabor& g : gabors) {
    const double u = ((centre - std::complex(g.x, g.y)) * std::polar(1.0, -g.orientation)).real();
    const double direction = std::cos(g.orientation - std::arg(axis) / 2) < 0 ? -1 : 1;
    phases.push_back(direction * (2 * pi * g.frequency * u + g.phase));
  }
  return phases;
}

}  // namespace

Pool measure_pool(std::span<const float> weights, const std::vector<Unit>& simple) {
  Pool pool;
  std::vector<Gabor> gabors;
  Values orientations;
  Values frequencies;
  for (int i = 0; i < std::ssize(simple); ++i) {
    if (weights[i] <= 0.4F || simple[i].kind == Kind::kDead) continue;
    pool.subunits.push_back(i);
    if (simple[i].kind != Kind::kOriented) continue;  // a blob's orientation and phase mean nothing
    gabors.push_back(simple[i].gabor);
    orientations.push_back(simple[i].gabor.orientation);
    frequencies.push_back(simple[i].gabor.frequency);
  }
  std::ranges::stable_sort(pool.subunits, std::greater<>(), [&](int i) { return weights[i]; });
  if (gabors.empty()) return pool;
  pool.orientation_spread = arc_of(orientations, pi);
  pool.frequency_spread = std::log2(std::ranges::max(frequencies) / std::ranges::min(frequencies));
  pool.alignment = alignment_of(orientations);
  pool.phase_spread = arc_of(common_phases(gabors), 2 * pi);
  return pool;
}

}  // namespace evs
