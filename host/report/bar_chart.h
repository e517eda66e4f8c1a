#pragma once

#include "evs/config.h"
#include "evs/table.h"
#include "host/base/statistics.h"
#include "host/report/plot.h"

namespace evs {

/// The finished runs that differ only in their seeds.
struct SeedGroup {
  Config config;  ///< of the first
  std::vector<const Measurements*> runs;

  [[nodiscard]] Values values(const std::string& measurement_name) const;
};

inline bool is_seed(const std::string& key) { return key == "seed" || key == "data.seed"; }

/// One measurement over a grid, as in figures 5.18 to 5.20 of the thesis: a chart for each
/// architecture, a colour for each pair of metabolic weights, and a cluster of bars for each
/// combination of the rest. Other grids are coloured by architecture, or by their last key.
/// Whiskers show the standard deviation over seeds. A chart with too many clusters has no data.
std::vector<Plot> grouped_bars(const std::vector<SeedGroup>& groups,
                               const std::string& measurement_name);

}  // namespace evs
