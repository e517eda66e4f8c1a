#pragma once

// Filters that other programs saved, for `analyze` and `compare`.

#include "evs/config.h"
#include "host/analysis/analysis.h"

namespace evs {

struct FilterSet {
  std::string file;
  std::string name;
  Array fields;         ///< [units, n, n]
  std::string account;  ///< a sentence on how it was read
  std::string doubt;    ///< sentences on how that may be wrong, or empty
};

/// One set, or one for each array that analysis.variable names. `settings` has the keys of
/// filter_schema. Throws InputError, naming the file.
std::vector<FilterSet> read_filters(const std::string& path, const Config& settings);

/// The filters as linear cells whose responses are rectified.
LayerInput filter_layer(Array fields, const std::string& name);

}  // namespace evs
