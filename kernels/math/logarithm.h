#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/math/portable.h"

namespace evs {

/// ln(1 + x) for x >= 0, to a relative error of 3e-7. The host branch is a series because a call
/// into libm would keep its loop scalar.
EVS_HD float log_one_plus(float x) {
#ifdef __CUDACC__
  return log1pf(x);
#else
  // 1 + x is 2^twos times a fraction between 1/√2 and √2.
  constexpr auto kLeast = std::bit_cast<uint32_t>(std::numbers::sqrt2_v<float> / 2);
  const auto bits = std::bit_cast<uint32_t>(1 + x);
  const uint32_t twos = (bits - kLeast) >> 23U;
  const auto fraction = std::bit_cast<float>(bits - (twos << 23U));
  const float excess = twos == 0 ? x : fraction - 1;  // 1 + x has lost the digits of a small x
  const float s = excess / (2 + excess);
  const float u = s * s;
  const float series =
      2 * s * (1 + u * (1.0F / 3 + u * (1.0F / 5 + u * (1.0F / 7 + u * (1.0F / 9)))));
  // The last term lets NaN through: a diverged model must not look healthy.
  return static_cast<float>(static_cast<int32_t>(twos)) * std::numbers::ln2_v<float> + series +
         0 * x;
#endif
}

}  // namespace evs
