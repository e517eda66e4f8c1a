#pragma once

#include "evs/array.h"
#include "host/base/random.h"

namespace evs {

/// Földiák's patterns, as [count, size, size]: each row and each column is lit with probability
/// 1 / size.
inline Array bar_patterns(int count, int size, Random random) {
  Array patterns({count, size, size});
  for (int i = 0; i < count; ++i) {
    const auto pixels = patterns.row(i);
    for (int bar = 0; bar < 2 * size; ++bar) {
      if (random.below(size) != 0) continue;
      for (int k = 0; k < size; ++k)
        pixels[bar < size ? bar * size + k : k * size + bar - size] = 1;
    }
  }
  return patterns;
}

}  // namespace evs
