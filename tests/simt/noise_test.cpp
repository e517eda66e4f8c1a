// The CPU's generator against cuRAND's own header.

#include "kernels/cuda/noise.cuh"

#include <gtest/gtest.h>

#include "kernels/cpu/noise.h"
#include "kernels/cpu/philox.h"

namespace evs {
namespace {

constexpr RandomKey kKey{0x123456789ABCDEF, 0x500000007, Site::kV1};

TEST(Philox, GivesThePublishedVector) {
  EXPECT_EQ(philox({0, 0, Site::kInput}, 0),
            (std::array{0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U}));
}

TEST(Philox, GivesCurandsWords) {
  cpu::PhiloxWords words{};
  cpu::fill_words(words, kKey, 1000, 77);
  for (uint32_t i = 0; i < 77; ++i) {
    auto state = cuda::generator_at(kKey, 1000 + i);
    const uint4 w = curand4(&state);
    const std::array expected{w.x, w.y, w.z, w.w};
    EXPECT_EQ(philox(kKey, 1000 + i), expected);
    EXPECT_EQ((std::array{words[0][i], words[1][i], words[2][i], words[3][i]}), expected);
  }
}

TEST(Philox, GivesCurandsNormals) {
  constexpr size_t kGroups = 50'001;
  std::vector<float> normals(4 * kGroups);
  cpu::fill_normals(normals.data(), kKey, 3, kGroups);
  for (size_t i = 0; i < kGroups; ++i) {
    auto state = cuda::generator_at(kKey, 3 + i);
    const float4 n = curand_normal4(&state);
    const std::array expected{n.x, n.y, n.z, n.w};
    for (size_t j = 0; j < 4; ++j) ASSERT_NEAR(normals[4 * i + j], expected[j], 1e-5);
  }
}

}  // namespace
}  // namespace evs
