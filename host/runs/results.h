#pragma once

// From a trained run's files to its measurements and report.

#include <string>
#include <vector>

#include "host/io/csv.h"
#include "host/runs/summary.h"
#include "kernels/backend.h"

namespace evs {

struct Results {
  Measurements measurements;
  std::vector<std::string> lines;  ///< for a terminal: what was found, and where it is
};

/// Analyses a trained run with the analysis.* keys of `settings`, and writes the results to `out`.
Results report_run(const RunFolder& folder, const Summary& summary, const Config& settings,
                   const fs::path& out, Backend& backend, int threads);

/// Reports the run in its own folder and marks it finished, or failed if it has not learned.
/// Returns the lines for a terminal.
std::vector<std::string> finish_run(const RunFolder& folder, Summary& summary, Backend& backend,
                                    int threads);

/// Reports a finished run again, in its own folder, and stores the analysis.* settings of
/// `settings` with the new measurements.
std::vector<std::string> measure_again(const RunFolder& folder, Summary& summary,
                                       const Config& settings, Backend& backend, int threads);

/// Every setting with its value and meaning, with those of `overrides` in the place of their own.
Table settings_table(const Config& config, const Config& overrides);

}  // namespace evs
