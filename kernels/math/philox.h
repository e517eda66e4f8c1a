#pragma once

// Philox4x32-10 (Salmon et al. 2011), addressed the way cuRAND's device generator is.

#include <array>
#include <cstdint>

#include "kernels/math/portable.h"

namespace evs {

/// Each use of randomness has a site of its own, so no two ever share numbers. Stored runs depend
/// on these values: add to the list, never renumber it.
enum class Site : uint8_t {
  kInput = 0,
  kRetina = 1,
  kV1 = 2,
  kValidationInput = 3,
  kValidationRetina = 4,
  kValidationV1 = 5,
  kOrder = 6,
  kInitialWeights = 7,
  kTrainingPatches = 8,
  kValidationPatches = 9,
  kPatchSplit = 10,
  kEllipses = 11,
  kAnalysis = 12,
  kTest = 13,
  kRounding = 14,
  kResponse = 15,
  kLaterStages = 16,  ///< up to 23: the third to sixth stages, in training and in validation
};

/// A sequence of random numbers, drawn in groups of four. In cuRAND's terms the step is the
/// subsequence, and the offset is (site << 34) + 4 * group.
struct RandomKey {
  uint64_t seed;
  uint64_t step;
  Site site;
};

constexpr int kPhiloxRounds = 10;
constexpr uint32_t kPhiloxMultiplier0 = 0xD2511F53;
constexpr uint32_t kPhiloxMultiplier1 = 0xCD9E8D57;
constexpr uint32_t kPhiloxKeyStep0 = 0x9E3779B9;
constexpr uint32_t kPhiloxKeyStep1 = 0xBB67AE85;

EVS_HD uint32_t low_word(uint64_t value) { return static_cast<uint32_t>(value); }
EVS_HD uint32_t high_word(uint64_t value) { return static_cast<uint32_t>(value >> 32U); }

[[gnu::always_inline]] inline std::array<uint32_t, 4> philox(const RandomKey& key, uint32_t group) {
  uint32_t a = group;
  auto b = static_cast<uint32_t>(key.site);
  uint32_t c = low_word(key.step);
  uint32_t d = high_word(key.step);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  for (uint32_t round = 0; round < kPhiloxRounds; ++round) {
    const uint64_t first = uint64_t{kPhiloxMultiplier0} * a;
    const uint64_t second = uint64_t{kPhiloxMultiplier1} * c;
    a = high_word(second) ^ b ^ (low_word(key.seed) + round * kPhiloxKeyStep0);
    b = low_word(second);
    c = high_word(first) ^ d ^ (high_word(key.seed) + round * kPhiloxKeyStep1);
    d = low_word(first);
  }
  return {a, b, c, d};
}

}  // namespace evs
