#pragma once

// How a layer's units cover space, orientation and frequency.

#include "evs/array.h"
#include "host/analysis/unit.h"
#include "host/base/statistics.h"

namespace evs {

using Contour = std::vector<Point>;

/// The thesis's coverage map (§5.3): a contour around the peak of each unit of that polarity. All
/// are drawn at one level, which is half of their median peak.
std::vector<Contour> coverage_contours(const Array& fields, const std::vector<Unit>& units,
                                       Kind polarity);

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
};
Tiling measure_tiling(const std::vector<Unit>& units);

/// Whether a field passes the rule of Lian et al. (2019): a Gabor explains 60% of it, and the fit's
/// centre is at least one σ of its envelope from every edge.
bool passes_lian_rule(const Unit& unit, int size);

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
