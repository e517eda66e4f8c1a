#pragma once

#include <filesystem>
#include <string>

#include "evs/array.h"

namespace evs {

/// Where to compute, as --device and --threads take it.
struct Compute {
  std::string device = "auto";
  int threads = 0;  ///< 0 for all cores
};

/// A finished run's fields for one layer, as [units, n, n].
Array read_fields(const std::filesystem::path& run, const std::string& layer);

/// A finished run's responses to patches ([count, n, n] or [count, n*n]), as [count, units], with
/// noise off and running statistics.
Array encode(const std::filesystem::path& run, const Array& patches, const std::string& layer,
             const Compute& compute = {});

}  // namespace evs
