#pragma once

#include "host/runs/sweep/sweep_folder.h"

namespace evs {

/// Throws InputError unless each name is a measurement that one of these models has.
void require_measurements(const std::vector<std::string>& names, const std::vector<Config>& grid);

struct OverviewOptions {
  std::vector<std::string> plots;  ///< the measurements to plot, or empty for the usual ones
  bool running = false;            ///< if so, the page reloads itself
};

/// Writes the tables, figures/ and report.html. Returns a few sentences on how the sweep stands.
std::string write_sweep_results(const SweepFolder& folder, const std::vector<SweepRun>& runs,
                                const OverviewOptions& options);

}  // namespace evs
