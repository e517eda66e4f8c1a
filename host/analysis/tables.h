#pragma once

// An analysis as named figures. docs/measurements.md defines each name.

#include "host/analysis/analysis.h"
#include "host/analysis/measurements.h"
#include "host/io/csv.h"

namespace evs {

/// A layer's own figures, without its name in front.
Measurements layer_measurements(const LayerAnalysis& layer);

/// Those of every layer, then those of every pair. The first pair's have no prefix.
Measurements all_measurements(const Analysis& analysis);

/// units.csv. `data` says what the fields were learned from.
Table units_table(const Analysis& analysis, const std::string& data);

}  // namespace evs
