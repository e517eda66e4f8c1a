#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "kernels/math/philox.h"

namespace evs {

/// Draws one key's Philox sequence in order. Unlike <random>'s distributions, it gives the same
/// numbers with every standard library.
class Random {
 public:
  explicit Random(const RandomKey& key) : key_(key) {}

  uint32_t word() {
    if (drawn_ % 4 == 0) words_ = philox(key_, static_cast<uint32_t>(drawn_ / 4));
    return words_[drawn_++ % 4];
  }
  /// 0 to count - 1
  int below(int count) { return static_cast<int>(high_word(uint64_t{word()} * count)); }
  /// Never exactly either end.
  double uniform(double low = 0, double high = 1) {
    return low + (high - low) * (word() + 0.5) * 0x1p-32;
  }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(uniform(0, 2 * std::numbers::pi));
  }

  /// As many of the values, drawn with replacement.
  std::vector<double> resample(const std::vector<double>& values) {
    std::vector<double> drawn(values.size());
    for (double& value : drawn) value = values[below(static_cast<int>(values.size()))];
    return drawn;
  }

  /// Fisher and Yates's shuffle of `count` things, by swap(i, j).
  template <class Swap>
  void shuffle(int count, const Swap& swap) {
    for (int left = count; left > 1; --left) swap(left - 1, below(left));
  }

 private:
  RandomKey key_;
  uint64_t drawn_ = 0;
  std::array<uint32_t, 4> words_{};
};

}  // namespace evs
