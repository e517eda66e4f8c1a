#pragma once

#include "kernels/math/philox.h"

namespace evs::cpu {

constexpr int kPhiloxBatch = 256;

/// words[w][i] is word w of the batch's group i.
using PhiloxWords = std::array<std::array<uint32_t, kPhiloxBatch>, 4>;

/// Fills at least the first `groups` of the batch with philox(key, first_group + i).
void fill_words(PhiloxWords& words, const RandomKey& key, uint32_t first_group, int groups);

}  // namespace evs::cpu
