#pragma once

#include "host/analysis/analysis.h"
#include "host/io/json.h"

namespace evs {

/// The pictures and curves that page/unit.js shows, for each row of the table of units.
Json unit_details(const LayerAnalyses& analysis);

}  // namespace evs
