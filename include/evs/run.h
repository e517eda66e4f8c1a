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

enum class Preparation : uint8_t { kChecked, kAsIs };

/// A finished run's responses to patches ([count, n, n] or [count, n*n]), as [count, units], with
/// noise off and running statistics. A run that learned from ready patches scales these as it did
/// those. Unless told to take them as they are, it throws InputError for natural patches that were
/// plainly prepared otherwise than the run's own.
Array encode(const std::filesystem::path& run, const Array& patches, const std::string& layer,
             const Compute& compute = {}, Preparation preparation = Preparation::kChecked);

}  // namespace evs
