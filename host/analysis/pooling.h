#pragma once

#include "host/analysis/unit.h"

namespace evs {

/// The simple cells that one complex cell pools. The spreads are the ranges of their fitted Gabors.
/// They stand in for the breadths of Lian et al. (2021), which come from another procedure.
struct Pool {
  std::vector<int> subunits;        ///< live, with a weight above 0.4; the strongest first
  double orientation_spread = NAN;  ///< degrees, up to 180
  double frequency_spread = NAN;    ///< octaves
  double phase_spread = NAN;        ///< degrees, up to 360, at the subunits' mean centre
  /// The mean over pairs of cos(twice the angle between them): 1 if parallel, and 0 by chance.
  double alignment = NAN;
};

Pool measure_pool(std::span<const float> weights, const std::vector<Unit>& simple);

}  // namespace evs
