#pragma once

// From a run's model to its measurements and report.

#include <string>
#include <vector>

#include "host/fit/loaded_model.h"
#include "host/runs/run.h"

namespace evs {

struct Results {
  Measurements measurements;
  std::vector<std::string> lines;  ///< for a terminal: what was found, and where it is
};

/// Where an analysis runs.
struct Analyst {
  Backend& backend;
  int threads = 1;
  /// If it is set, the model's information may be read only after a call of this.
  std::function<void()> await_information;
};

/// Analyses a run's model with the analysis.* keys of `settings`, and writes the results to `out`.
Results report_run(const RunFolder& folder, const Summary& summary, const Model& model,
                   const Config& settings, const fs::path& out, const Analyst& analyst);

/// If the run was stored without its information, that is measured now, provided that its data is
/// still where it was.
Model read_for_analysis(const RunFolder& folder, const Summary& summary, const Analyst& analyst);

/// The summary of a run whose training has ended: finished, or failed if it has not learned.
Summary concluded(Summary summary, const Model& model);

/// Gives a run its units and measurements, by the analysis.* keys of `settings`. It also writes the
/// report, unless `out` is empty. Returns the lines for a terminal.
std::vector<std::string> measure_in_memory(Run& run, const Config& settings, const Analyst& analyst,
                                           const fs::path& out = {});

/// Reports a finished run again, in its own folder, and stores the analysis.* settings of
/// `settings` with the new measurements.
std::vector<std::string> measure_again(const RunFolder& folder, Summary& summary,
                                       const Config& settings, const Analyst& analyst);

/// Every setting but those in `left_out`, with its value and meaning.
Table settings_table(const Config& config, const std::vector<std::string>& left_out = {});

}  // namespace evs
