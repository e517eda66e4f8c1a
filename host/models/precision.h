#pragma once

// From the setting train.precision to what a device really does.

#include <string>

#include "host/config/section.h"
#include "kernels/backend.h"

namespace evs {

constexpr const char* kPrecisionKey = "train.precision";

enum class PrecisionChoice : uint8_t { kAuto, kFp32, kTf32, kFp16, kBf16 };

/// A model without it trains in FP32.
struct PrecisionSetting : Section {
  Former former;  ///< for a model that had no such setting at first
  PrecisionChoice value = choice<PrecisionChoice>(
      kPrecisionKey, {"auto", "fp32", "tf32", "fp16", "bf16"}, Role::kMethod,
      "how training rounds the factors of its products. `tf32` and `fp16` need a "
      "GPU, and `bf16` a CPU with AVX-512 BF16. `fp16` runs the fused kernels. "
      "`auto` is `tf32` on a GPU of sm_80 or later, and `fp32` elsewhere",
      former);
};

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

/// The limit that rows of that many values pass, or nothing if the fused kernels can hold them.
std::string needed_to_fuse_rows_of(int values);

/// Throws InputError if a device of this kind can never do what the settings ask for. Any GPU
/// takes FP16, and uses cuBLAS where it must.
void require_precision(const Backend& backend, const Config& config, const std::string& device);

/// What to throw when a fused kernel has not given what the plain operations do.
std::runtime_error failed_kernel_check(const std::string& what, double error, double limit);

}  // namespace evs
