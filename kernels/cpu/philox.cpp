// Compilers vectorise Philox's widening products with shuffles across the whole register, which
// takes twice as long as these intrinsics.

#include "kernels/cpu/philox.h"

#include <immintrin.h>

namespace evs::cpu {
namespace {

constexpr int kLanes = 8;
constexpr int kChains = 2;  // independent, so that one's products hide the other's latency

// NOLINTBEGIN(portability-simd-intrinsics)
struct Counter {
  __m256i a;
  __m256i b;
  __m256i c;
  __m256i d;
};

[[gnu::target("avx2")]] __m256i splat(uint32_t word) {
  return _mm256_set1_epi32(static_cast<int>(word));
}

[[gnu::target("avx2")]] void multiply(__m256i& high, __m256i& low, __m256i x, uint32_t factor) {
  constexpr int kOddLanes = 0xAA;
  constexpr int kSwapPairs = 0xB1;
  const __m256i even = _mm256_mul_epu32(x, splat(factor));
  const __m256i odd = _mm256_mul_epu32(_mm256_shuffle_epi32(x, kSwapPairs), splat(factor));
  high = _mm256_blend_epi32(_mm256_shuffle_epi32(even, kSwapPairs), odd, kOddLanes);
  low = _mm256_mullo_epi32(x, splat(factor));
}

[[gnu::target("avx2")]] Counter next_round(const Counter& now, __m256i low_key, __m256i high_key) {
  Counter next{};
  multiply(next.a, next.b, now.c, kPhiloxMultiplier1);
  multiply(next.c, next.d, now.a, kPhiloxMultiplier0);
  next.a ^= now.b ^ low_key;
  next.c ^= now.d ^ high_key;
  return next;
}

[[gnu::target("avx2")]] void fill_with_avx2(PhiloxWords& words, const RandomKey& key,
                                            uint32_t first_group, int groups) {
  for (int first = 0; first < groups; first += kChains * kLanes) {
    std::array<Counter, kChains> chains{};
    for (int i = 0; i < kChains; ++i) {
      chains[i] = {_mm256_add_epi32(splat(first_group + first + i * kLanes),
                                    _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)),
                   splat(static_cast<uint32_t>(key.site)), splat(low_word(key.step)),
                   splat(high_word(key.step))};
    }
    for (uint32_t round = 0; round < kPhiloxRounds; ++round) {
      for (Counter& chain : chains) {
        chain = next_round(chain, splat(low_word(key.seed) + round * kPhiloxKeyStep0),
                           splat(high_word(key.seed) + round * kPhiloxKeyStep1));
      }
    }
    for (int i = 0; i < kChains; ++i) {
      const auto at = [&](int w) {
        return reinterpret_cast<__m256i*>(&words[w][first + i * kLanes]);
      };
      _mm256_storeu_si256(at(0), chains[i].a);
      _mm256_storeu_si256(at(1), chains[i].b);
      _mm256_storeu_si256(at(2), chains[i].c);
      _mm256_storeu_si256(at(3), chains[i].d);
    }
  }
}
// NOLINTEND(portability-simd-intrinsics)

}  // namespace

void fill_words(PhiloxWords& words, const RandomKey& key, uint32_t first_group, int groups) {
  if (__builtin_cpu_supports("avx2")) {
    fill_with_avx2(words, key, first_group, groups);
    return;
  }
  for (int i = 0; i < groups; ++i) {
    const auto group = philox(key, first_group + i);
    for (int w = 0; w < 4; ++w) words[w][i] = group[w];
  }
}

}  // namespace evs::cpu
