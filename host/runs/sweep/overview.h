#pragma once

#include "host/runs/sweep/sweep_folder.h"

namespace evs {

/// Writes results.csv, groups.csv and report.html. Returns a sentence on how the runs stand.
std::string write_sweep_results(const SweepFolder& folder, const std::vector<SweepRun>& runs);

}  // namespace evs
