#include "host/models/precision.h"

#include <fmt/format.h>

#include <array>

#include "evs/error.h"
#include "host/models/model_type.h"

namespace evs {
namespace {

struct Kind {
  Precision precision;
  const char* name;
  const char* needs;
};

/// In the order of PrecisionChoice.
constexpr std::array<Kind, 4> kKinds{{{Precision::kFp32, "fp32", ""},
                                      {Precision::kTf32, "tf32", "a GPU of sm_80 or later"},
                                      {Precision::kFp16, "fp16", "a GPU of sm_80 or later"},
                                      {Precision::kBf16, "bf16", "a CPU with AVX-512 BF16"}}};

const Kind& kind_of(Precision precision) {
  return *std::ranges::find(kKinds, precision, &Kind::precision);
}

const Kind& wanted(const Backend& backend, const Config& config) {
  if (!config.has(kPrecisionKey)) return kind_of(Precision::kFp32);
  const PrecisionChoice choice = PrecisionSetting{config}.value;
  if (choice == PrecisionChoice::kAuto) return kind_of(automatic_precision(backend));
  return kKinds.at(static_cast<size_t>(choice) - 1);
}

}  // namespace

std::string precision_name(Precision precision) { return kind_of(precision).name; }

Precision automatic_precision(const Backend& backend) {
  return backend.offers(Precision::kTf32) ? Precision::kTf32 : Precision::kFp32;
}

void settle_precision(Config& config, const std::string& automatic) {
  if (config.has(kPrecisionKey) && PrecisionSetting{config}.value == PrecisionChoice::kAuto)
    config.replace(kPrecisionKey, automatic);
}

PrecisionUsed precision_on(const Backend& backend, const Config& config) {
  const Kind& kind = wanted(backend, config);
  const auto instead = [&](const std::string& need) {
    const Precision used = automatic_precision(backend);
    return PrecisionUsed{used, fmt::format("{} needs {}, so training uses {} instead", kind.name,
                                           need, precision_name(used))};
  };
  if (!backend.offers(kind.precision)) return instead(kind.needs);
  const std::string need =
      kind.precision == Precision::kFp16 ? model_of(config).needed_for_fusing(config) : "";
  return need.empty() ? PrecisionUsed{kind.precision, ""} : instead(need);
}

std::string needed_to_fuse_rows_of(int values) {
  if (values <= kWidestFused) return "";
  return fmt::format("at most {} units in a layer, and for EVSNet as many pixels in a patch",
                     kWidestFused);
}

void require_precision(const Backend& backend, const Config& config, const std::string& device) {
  const Kind& kind = wanted(backend, config);
  const bool gpu = !backend.reads_host_memory();
  if (backend.offers(kind.precision) || (gpu && kind.precision == Precision::kFp16)) return;
  throw InputError(
      fmt::format("train.precision={} needs {}, and the device is {}; train.precision=auto suits "
                  "any device",
                  kind.name, kind.needs, device));
}

std::runtime_error failed_kernel_check(const std::string& what, double error, double limit) {
  return std::runtime_error(fmt::format(
      "the FP16 kernels failed their check on this GPU: {} is off by {:.2g}, where {:.2g} is "
      "allowed. --set train.precision=tf32 trains without them: give it with --resume for a "
      "run, or with a new --out for a sweep",
      what, error, limit));
}

}  // namespace evs
