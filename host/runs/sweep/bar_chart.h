#pragma once

#include "host/report/plot.h"
#include "host/runs/sweep/groups.h"

namespace evs {

/// One measurement over a grid, as in figures 5.18 to 5.20 of the thesis: a chart for each
/// architecture, a colour for each pair of metabolic weights, and a cluster of bars for each
/// combination of the rest. Other grids are coloured by architecture, or by their last key.
/// Whiskers show the standard deviation over seeds. A chart with too many clusters has no data.
std::vector<Plot> grouped_bars(const std::vector<SeedGroup>& groups,
                               const std::string& measurement_name);

}  // namespace evs
