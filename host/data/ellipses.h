#pragma once

#include <cstdint>

#include "evs/array.h"

namespace evs {

constexpr int kSyntheticImages = 16;

/// A 512 x 512 picture of overlapping ellipses at all scales. Like a natural scene it has edges at
/// every angle and a power-law spectrum. They are ellipses because discs give V1 no oriented
/// fields.
Array ellipse_image(uint64_t seed, int index);

}  // namespace evs
