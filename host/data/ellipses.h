#pragma once

#include <cstdint>

#include "host/data/colour.h"

namespace evs {

constexpr int kSyntheticImages = 16;

/// A 512 x 512 picture of overlapping ellipses at all scales. Like a natural scene it has edges at
/// every angle and a power-law spectrum. They are ellipses because discs give V1 no oriented
/// fields. With three colours, each ellipse also has a tint.
Planes ellipse_image(uint64_t seed, int index, int colours);

}  // namespace evs
