#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "evs/train.h"

namespace evs {

/// The arguments of `evs_cuda analyze`.
struct AnalyzeOptions {
  std::vector<std::string> inputs;    ///< one run's folder, or files of filters
  std::vector<std::string> settings;  ///< analysis.KEY=VALUE
  std::filesystem::path out;          ///< empty for the run's own folder, or "analysis" for filters
  Compute compute;
};

/// Measures the fields, and writes units.csv, the figures and report.html.
void analyze(const AnalyzeOptions& options, Observer& observer);

/// Measures finished runs and files of filters, and sets them side by side, in `out` or else in
/// "comparison".
void compare(const AnalyzeOptions& options, Observer& observer);

}  // namespace evs
