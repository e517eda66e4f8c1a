#pragma once

// From the setting train.precision to what a device really does.

#include <string>
#include <vector>

#include "evs/config.h"
#include "kernels/backend.h"

namespace evs {

constexpr const char* kPrecisionKey = "train.precision";

/// As the setting spells it.
std::string precision_name(Precision precision);

/// What `auto` stands for. It is never FP16, which no real GPU has yet confirmed.
Precision automatic_precision(const Backend& backend);

/// Replaces `auto`, if that is the model's setting, so that the run keeps its meaning.
void settle_precision(Config& config, const std::string& automatic);

struct PrecisionUsed {
  Precision precision = Precision::kFp32;
  std::string note;  ///< why, if it is not what the settings ask for
};
PrecisionUsed precision_on(const Backend& backend, const Config& config);

/// Whether these KEY=VALUE settings name a precision. One that comes from a file, such as a GPU
/// run's config.json, is no demand: any device may repeat that run as well as it can.
bool demands_precision(const std::vector<std::string>& settings);

/// Throws InputError if a device of this kind can never do what the settings ask for. Any GPU
/// takes FP16, and uses cuBLAS where it must.
void require_precision(const Backend& backend, const Config& config, const std::string& device);

}  // namespace evs
