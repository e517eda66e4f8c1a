#pragma once

// Filters that other programs saved, for `analyze` and `compare`.

#include "host/io/filter_layout.h"
#include "host/io/input.h"

namespace evs {

struct FilterSet {
  std::string file;
  std::string name;
  Array fields;  ///< [units, n, n], with any frames and colours after the units
  ColourSpace colour = ColourSpace::kGrey;
  std::string account;  ///< a sentence on how it was read
  std::string doubt;    ///< sentences on how that may be wrong, or empty
};

/// One set, or one for each array that analysis.variable names.
/// Throws InputError, naming the file.
std::vector<FilterSet> read_filters(const Input& input, const FilterSettings& settings);

}  // namespace evs
