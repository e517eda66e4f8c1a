#pragma once

#include "host/config/section.h"

namespace evs {

struct AnalysisSettings : Section {
  int resamples =
      whole("analysis.resamples", 1999, {99, 1e6}, Role::kAnalysis,
            "permutations and bootstrap samples behind a distance's p-value and interval");
  int noise_stimuli = whole("analysis.noise_stimuli", 16384, {1024, 1e8}, Role::kAnalysis,
                            "white-noise patterns in a spike-triggered average");
  int curvature_units = whole("analysis.curvature_units", 16, {0, 65536}, Role::kAnalysis,
                              "units of each layer whose iso-response curvature is measured");
  int curvature_planes =
      whole("analysis.curvature_planes", 2, {1, 1000}, Role::kAnalysis,
            "planes for each of them that are shared with a neighbour, and as many random");
  int noise_draws = whole("analysis.noise_draws", 16, {0, 4096}, Role::kAnalysis,
                          "draws of a model's noise over which the battery's firing rates are "
                          "averaged; 0 switches the noise off",
                          added(16.0));
  int size_units = whole("analysis.size_units", 32, {0, 65536}, Role::kAnalysis,
                         "the most units of each layer whose size tuning is measured", added(32.0));
};

}  // namespace evs
