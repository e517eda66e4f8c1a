#pragma once

#include "evs/table.h"
#include "host/analysis/analysis.h"
#include "host/io/files.h"
#include "host/report/plot.h"

namespace evs {

/// What a comparison shows of a layer, which is little enough to store.
struct LayerDigest {
  std::string name;
  std::string field_kind;
  int units = 0;
  Measurements figures;
  Array fields;            ///< of up to 100 live units
  Path shapes;             ///< of the receptive fields
  Array receptive_fields;  ///< of the same units, or empty if they are the fields
};

/// The two figures need natural patches, and the first a decoder too.
LayerDigest digest_of(const LayerAnalysis& layer, double relative_error = NAN,
                      double smallest_change = NAN);

/// One layer of a run or of a probed model, or one file's filters.
struct ComparedLayer {
  std::string run;
  std::string model;
  std::string patches;  ///< how they were made, in words
  std::string data_hash;
  bool synthetic = false;
  LayerDigest layer;
  bool learned = true;
  std::string doubt;  ///< a sentence on how a file of filters may have been misread
};

/// comparison.csv
Table comparison_table(const std::vector<ComparedLayer>& all);

/// Writes comparison.csv, figures/ and report.html.
void write_comparison(const fs::path& folder, const std::vector<ComparedLayer>& layers);

}  // namespace evs
