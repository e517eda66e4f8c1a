#pragma once

#include <map>

#include "host/analysis/analysis.h"
#include "host/io/csv.h"
#include "host/io/files.h"

namespace evs {

/// What a report tells beside the measurements. Filters from a file have no training.
struct Provenance {
  std::string title;
  std::string data;       ///< for the `data` column: synthetic, images, patches or filters
  std::string responses;  ///< a sentence on what was probed
  std::vector<std::string> metrics;
  Array history;                                          ///< [epochs, metrics]
  std::map<std::string, std::map<int, Array>> snapshots;  ///< by layer, then epoch
  Table origin;
  Table settings;
  std::string caution;  ///< a sentence on why the results mean little, or empty
  std::string rates;    ///< a sentence on what was done about any noise in the firing rates
  bool is_noisy = false;
};

/// Writes units.csv, probes/, figures/ and report.html.
void write_report(const fs::path& folder, const LayerAnalyses& analysis,
                  const Provenance& provenance);

}  // namespace evs
