#pragma once

#include <cmath>

#include "host/base/statistics.h"

namespace evs {

/// The chi-squared distance between two samples' histograms, from 0 (equal) to 1 (disjoint).
struct Distance {
  double value = NAN;
  double low = NAN;  ///< a 95% bootstrap interval
  double high = NAN;
  double chance = NAN;  ///< its mean when the two samples are dealt anew from their union
  double p_value = NAN;
};

/// ½ Σ (p - q)² / (p + q), of relative frequencies.
double chi_squared(const Values& p, const Values& q);

/// All NaN if a sample is empty.
Distance histogram_distance(Values a, Values b, const Bins& bins, int resamples);

}  // namespace evs
