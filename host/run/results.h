#pragma once

// From a trained run's files to its measurements and report.

#include <string>
#include <vector>

#include "host/run/summary.h"
#include "kernels/backend.h"

namespace evs {

/// Analyses the run, writes the results into its folder, and marks it finished.
void finish_run(const RunFolder& folder, Summary& summary, Backend& backend, int threads);

/// A few lines for the terminal: what was found, and where it is.
std::vector<std::string> result_lines(const RunFolder& folder, const Summary& summary);

}  // namespace evs
