#pragma once

#include "evs/table.h"
#include "host/analysis/analysis.h"

namespace evs {

/// units.csv. `data` says what the fields were learned from.
Table units_table(const LayerAnalyses& analysis, const std::string& data);

/// The same for a layer that looks at signals, and so has only responses to measure.
Table activity_table(const std::string& layer, const LayerActivity& activity);

}  // namespace evs
