#pragma once

// How closely a layer's distributions of tuning resemble the macaque's, after Marques, Schrimpf and
// DiCarlo (2021). docs/physiology.md gives the formula.

#include "host/analysis/macaque.h"

namespace evs {

/// A histogram of fewer says too little to be scored.
constexpr int kFewestScoredUnits = 20;

struct Estimate {
  double value = NAN;
  double low = NAN;  ///< a 95% bootstrap interval, over the layer's units
  double high = NAN;
};
/// Resampling biases a distance, so the interval is moved to be centred on the value.
Estimate estimate_from(double value, const Values& resampled);

struct PropertyScore {
  int units = 0;  ///< for which it is defined
  Values shares;
  Estimate similarity;  ///< from 0 to 1
};

struct Scorecard {
  std::vector<PropertyScore> properties;  ///< as in macaque_properties()
  /// The mean of the first few similarities, each over its ceiling. It needs all of them.
  Estimate score;
};

/// `size` is the side of the patches.
Scorecard score_against_macaque(const std::vector<Physiology>& units, int size);

/// The similarity of the data to itself, which no model can expect to pass.
double ceiling_of(size_t property);
/// That of a histogram with all bins equal, and the score that such histograms earn.
double flat_similarity(size_t property);
double flat_score();
/// Of rectified filters with independent Gaussian weights.
const Scorecard& random_filters_scorecard(int size);

}  // namespace evs
