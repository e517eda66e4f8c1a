#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/math/portable.h"

namespace evs {

/// exp(x), to a relative error of 3e-7 on [-87, 87]; the CPU holds it constant beyond that range.
/// The host branch is a polynomial because a call into libm would keep its loop scalar.
EVS_HD float exponential(float x) {
#ifdef __CUDACC__
  return expf(x);
#else
  // Written so that NaN passes through: a diverged model must not look healthy.
  x = x < -87.0F ? -87.0F : x;
  x = x > 87.0F ? 87.0F : x;
  // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
  constexpr float kRounder = 12582912.0F;
  const float shifted = x * std::numbers::log2e_v<float> + kRounder;
  const float twos = shifted - kRounder;
  // ln 2 in two parts, the first with few enough bits for an exact product.
  // NOLINTNEXTLINE(modernize-use-std-numbers)
  const float r = (x - twos * 0.693145752F) - twos * 1.42860677e-6F;
  const float tail = 1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720)));
  const float series = 1.0F + r * (1.0F + r * (0.5F + r * tail));
  return series * std::bit_cast<float>((std::bit_cast<uint32_t>(shifted) + 127U) << 23U);
#endif
}

}  // namespace evs
