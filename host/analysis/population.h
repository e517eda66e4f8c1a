#pragma once

// How a layer's units cover space, orientation and frequency.

#include <array>

#include "evs/array.h"
#include "host/analysis/unit.h"
#include "host/base/statistics.h"

namespace evs {

using Contour = std::vector<Point>;

/// The thesis's coverage map (§5.3): a contour around the peak of each unit whose skewness, times
/// `sign`, is above 1. All are drawn at one level, which is half of their median peak.
std::vector<Contour> coverage_contours(const Array& fields, const std::vector<Unit>& units,
                                       int sign);

/// The units of one polarity, by their fitted differences of Gaussians.
struct Mosaic {
  int count = 0;
  double centre_sigma = NAN;  ///< median
  double radius = NAN;        ///< median, at half height
  double covered = 0;         ///< share of the patch that lies within some unit's radius
  double coverage = 0;        ///< mean number of units that a point lies within
  double regularity = NAN;    ///< mean over deviation of the distance to the nearest neighbour
};
Mosaic measure_mosaic(const std::vector<Unit>& units, Kind polarity, int size);

/// The oriented units, by their fitted Gabors.
struct Tiling {
  int count = 0;
  double orientation_evenness =
      NAN;                         ///< entropy over 12 bins: 1 if they are equal, 0 if one has all
  double frequency = NAN;          ///< median
  double frequency_octaves = NAN;  ///< from the 5th percentile to the 95th
  double n_x = NAN;                ///< median
  double n_y = NAN;
  double macaque_distance = NAN;  ///< chi-squared, between the histograms of (n_x, n_y)
};
Tiling measure_tiling(const std::vector<Unit>& units);

/// Whether a field passes the rule of Lian et al. (2019): a Gabor explains 60% of it, and the fit's
/// centre is at least one σ of its envelope from every edge.
bool is_gabor_like(const Unit& unit, int size);

/// F1/F0 of 308 cells in macaque V1, in bins of 0.1 (Ringach, Shapley and Hawken 2002, Journal of
/// Neuroscience 22:5639).
constexpr Bins kModulationBins{0, 2, 20};
inline constexpr std::array kMacaqueModulation{22, 48, 33, 15, 19, 19, 10, 7,  6,  5,
                                               5,  6,  8,  10, 18, 22, 16, 24, 15, 0};

/// Shapes of 79 simple cells in macaque V1, by n_x and then n_y (Ringach 2002, Journal of
/// Neurophysiology 88:455).
constexpr Bins kMacaqueBins{0.1, 1.5849, 5, true};
constexpr std::array<std::array<int, 5>, 5> kMacaqueCells{
    {{2, 0, 1, 0, 0}, {8, 9, 4, 1, 0}, {1, 2, 19, 17, 3}, {0, 0, 1, 7, 4}, {0, 0, 0, 0, 0}}};

/// of(unit) for each unit of one kind.
template <class Of>
Values of_kind(const std::vector<Unit>& units, Kind kind, const Of& of) {
  Values values;
  for (const Unit& unit : units) {
    if (unit.kind == kind) values.push_back(of(unit));
  }
  return values;
}

}  // namespace evs
