#include "kernels/cpu/noise.h"

#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "kernels/cpu/philox.h"

namespace evs::cpu {
namespace {

/// ln(x) for normal x > 0, to a few ulp. Polynomials keep the loop below vectorisable.
EVS_HD float logarithm(float x) {
  // x = m 2^e with m in [sqrt(1/2), sqrt(2)), and ln m = 2 atanh((m - 1) / (m + 1)).
  constexpr int32_t kSqrtHalf = 0x3F3504F3;
  const auto bits = std::bit_cast<int32_t>(x);
  const int32_t e = (bits - kSqrtHalf) >> 23;
  const auto m = std::bit_cast<float>(bits - e * (1 << 23));
  const float t = (m - 1) / (m + 1);
  const float u = t * t;
  const float series = 2 + u * (2.0F / 3 + u * (2.0F / 5 + u * (2.0F / 7 + u * (2.0F / 9))));
  return t * series + static_cast<float>(e) * std::numbers::ln2_v<float>;
}

/// cuRAND's Box-Muller transform of two words: the radius from one, the angle from the other.
EVS_HD void box_muller(float& first, float& second, uint32_t radius_word, uint32_t angle_word) {
  const float uniform = static_cast<float>(radius_word) * 0x1p-32F + 0x1p-33F;
  const float radius = sqrtf(-2 * logarithm(uniform));
  // The nearest half turn comes off in integers, and flips the sign of both sine and cosine.
  const uint32_t half_turn = (angle_word + 0x40000000U) & 0x80000000U;
  const float x = static_cast<float>(static_cast<int32_t>(angle_word - half_turn)) *
                  (std::numbers::pi_v<float> * 0x1p-31F);
  const float u = x * x;
  const float sine_tail = -1.0F / 5040 + u * (1.0F / 362880 - u * (1 / 39916800.0F));
  const float sine = x * (1 + u * (-1.0F / 6 + u * (1.0F / 120 + u * sine_tail)));
  const float cosine_tail = 1.0F / 40320 + u * (-1.0F / 3628800 + u * (1 / 479001600.0F));
  const float cosine = 1 + u * (-0.5F + u * (1.0F / 24 + u * (-1.0F / 720 + u * cosine_tail)));
  const auto signed_radius = std::bit_cast<float>(std::bit_cast<uint32_t>(radius) ^ half_turn);
  first = signed_radius * sine;
  second = signed_radius * cosine;
}

EVS_VECTORIZED void to_normals(float* out, const PhiloxWords& words, int groups) {
#pragma omp simd
  for (int64_t i = 0; i < groups; ++i) {
    box_muller(out[4 * i], out[4 * i + 1], words[0][i], words[1][i]);
    box_muller(out[4 * i + 2], out[4 * i + 3], words[2][i], words[3][i]);
  }
}

}  // namespace

void fill_normals(float* out, const RandomKey& key, uint32_t first_group, int groups) {
  alignas(64) PhiloxWords words;
  for (int done = 0; done < groups; done += kPhiloxBatch) {
    const int count = std::min(kPhiloxBatch, groups - done);
    fill_words(words, key, first_group + done, count);
    to_normals(out + int64_t{kQuad} * done, words, count);
  }
}

const float* block_noise(const Noise& noise, const Rows& rows, int cols) {
  thread_local std::vector<float> buffer;
  const int quads = ceil_div(cols, kQuad);
  const int groups = (rows.end - rows.first) * quads;
  buffer.resize(std::max(buffer.size(), size_t{kQuad} * groups));
  if (noise.seeds == nullptr) {
    std::fill_n(buffer.begin(), kQuad * groups, 0.0F);
  } else {
    const RandomKey key{noise.seeds[rows.model], static_cast<uint64_t>(*noise.step), noise.site};
    fill_normals(buffer.data(), key, rows.first * quads, groups);
  }
  return buffer.data();
}

}  // namespace evs::cpu
