#pragma once

#include "host/analysis/analysis.h"
#include "host/io/files.h"

namespace evs {

/// One layer of one run, or one file's filters.
struct ComparedLayer {
  std::string run;
  std::string model;
  std::string patches;  ///< how they were made, in words
  std::string data_hash;
  bool synthetic = false;
  double relative_error = NAN;
  double smallest_change = NAN;
  LayerAnalysis layer;
  bool learned = true;
  std::string doubt;  ///< a sentence on how a file of filters may have been misread
};

/// Writes comparison.csv, figures/ and report.html.
void write_comparison(const fs::path& folder, const std::vector<ComparedLayer>& all);

}  // namespace evs
