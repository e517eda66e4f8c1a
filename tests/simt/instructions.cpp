// The instructions that span a warp, and those of kernels/cuda/instructions.cuh. The layouts are
// those of the PTX manual's sections on mma.m16n8k16, ldmatrix and movmatrix.

#include "kernels/cuda/instructions.cuh"

#include <cuda_fp16.h>

#include <cstring>

#include "tests/simt/machine.h"
#include "tests/simt/scheduler.h"

namespace simt {
namespace {

using evs::cuda::Accumulator;
using evs::cuda::Fragment;
using Lanes = std::array<void*, kWarp>;

constexpr size_t kRowBytes = 16;

template <class Operands>
Operands& of_lane(const Lanes& lanes, int lane) {
  return *static_cast<Operands*>(lanes[lane]);
}

struct Shuffle {
  unsigned mask;
  int lane_mask;
  float offered;
  float received;
};

void shuffle(const Lanes& lanes) {
  for (int lane = 0; lane < kWarp; ++lane) {
    auto& own = of_lane<Shuffle>(lanes, lane);
    if (own.mask != ~0U || own.lane_mask >= kWarp)
      require(false, "a shuffle must span one full warp");
    own.received = of_lane<Shuffle>(lanes, lane ^ own.lane_mask).offered;
  }
}

/// Of 16-bit elements.
using Matrix8 = std::array<std::array<uint16_t, 8>, 8>;

/// Lane l gets two adjacent elements of row l / 4, or of that column.
uint32_t word_of(const Matrix8& m, int lane, bool transposed) {
  const int group = lane / 4;
  const int pair = lane % 4 * 2;
  return transposed ? m[pair][group] | static_cast<uint32_t>(m[pair + 1][group]) << 16U
                    : m[group][pair] | static_cast<uint32_t>(m[group][pair + 1]) << 16U;
}

void move_matrices(const Lanes& lanes) {
  for (int index = 0; index < 4; ++index) {
    Matrix8 m{};
    for (int lane = 0; lane < kWarp; ++lane) {
      std::memcpy(&m[lane / 4][lane % 4 * size_t{2}], &of_lane<Fragment>(lanes, lane).words[index],
                  sizeof(uint32_t));
    }
    for (int lane = 0; lane < kWarp; ++lane)
      of_lane<Fragment>(lanes, lane).words[index] = word_of(m, lane, true);
  }
}

/// Returns its offset.
size_t require_shared_row(const void* row) {
  const auto offset = static_cast<size_t>(static_cast<const std::byte*>(row) -
                                          static_cast<const std::byte*>(block_memory().data()));
  if (offset % kRowBytes != 0 || offset >= block_memory().size())
    require(false, "16 bytes are misaligned, or outside the block's shared memory");
  return offset;
}

struct Load {
  const void* row;
  Fragment result;
};

template <bool kTransposed>
void load(const Lanes& lanes) {
  for (int index = 0; index < 4; ++index) {
    Matrix8 m{};
    unsigned banks = 0;  // in groups of four, which is what a row covers
    for (int row = 0; row < 8; ++row) {
      const void* address = of_lane<Load>(lanes, 8 * index + row).row;
      banks |= 1U << (require_shared_row(address) / kRowBytes % 8);
      std::memcpy(m[row].data(), address, kRowBytes);
    }
    ++totals().matrix_loads;
    totals().bank_conflicts += banks == 0xFF ? 0 : 1;
    for (int lane = 0; lane < kWarp; ++lane)
      of_lane<Load>(lanes, lane).result.words[index] = word_of(m, lane, kTransposed);
  }
}

const std::vector<float> kHalves = [] {
  std::vector<float> all(size_t{1} << 16U);
  for (size_t bits = 0; bits < all.size(); ++bits)
    all[bits] = __half2float(__half_raw{static_cast<uint16_t>(bits)});
  return all;
}();

struct Product {
  Accumulator* c;
  const Fragment* a;
  const Fragment* b;
};

/// Two mma.m16n8k16. The first takes b's words 0 and 2 as its B, and the second words 1 and 3.
/// Sanitizers would make it the slowest part of every test, and it only touches registers.
#ifndef __clang__
[[gnu::no_sanitize("address", "undefined"), gnu::optimize("O3")]]
#endif
void multiply(const Lanes& lanes) {
  // NOLINTBEGIN(modernize-avoid-c-arrays): nothing is inlined here
  float a[16][16];
  float b[16][16];
  float c[16][16] = {};
  Product all[kWarp];
  // NOLINTEND(modernize-avoid-c-arrays)
  const float* halves = kHalves.data();
  void* const* operands = lanes.data();
  for (int lane = 0; lane < kWarp; ++lane) {
    all[lane] = *static_cast<const Product*>(operands[lane]);
    const int group = lane / 4;
    for (int i = 0; i < 8; ++i) {
      const int word = i / 2;
      const int shift = i % 2 * 16;
      const int k = lane % 4 * 2 + i % 2 + word / 2 * 8;
      a[group + word % 2 * 8][k] = halves[all[lane].a->words[word] >> shift & 0xFFFFU];
      b[k][group + word % 2 * 8] = halves[all[lane].b->words[word] >> shift & 0xFFFFU];
    }
  }
  for (int row = 0; row < 16; ++row) {
    for (int k = 0; k < 16; ++k) {
      for (int col = 0; col < 16; ++col) c[row][col] += a[row][k] * b[k][col];
    }
  }
  for (int lane = 0; lane < kWarp; ++lane) {
    for (int i = 0; i < 8; ++i)
      all[lane].c->sums[i] += c[lane / 4 + i / 2 % 2 * 8][lane % 4 * 2 + i % 2 + i / 4 * 8];
  }
}

void require_sm80(const char* instruction) {
  if (current_kind().architecture < 80) require(false, std::string(instruction) + " needs sm_80");
}

}  // namespace

float shuffle_xor(unsigned mask, float value, int lane_mask, int line) {
  Shuffle operands{mask, lane_mask, value, 0};
  run_with_warp(shuffle, &operands, line);
  return operands.received;
}

}  // namespace simt

namespace evs::cuda {

void multiply_add(Accumulator& c, const Fragment& a, const Fragment& b) {
  simt::Product operands{&c, &a, &b};
  simt::run_with_warp(simt::multiply, &operands);
}

Fragment load_matrices(const void* row, bool transpose_each) {
  simt::Load operands{row, {}};
  simt::run_with_warp(transpose_each ? simt::load<true> : simt::load<false>, &operands);
  return operands.result;
}

Fragment transpose_each_matrix(const Fragment& fragment) {
  Fragment result = fragment;
  simt::run_with_warp(simt::move_matrices, &result);
  return result;
}

// A copy is as late as it may be, and until then its target is NaN.
void copy_async(void* to_shared, const void* from_global) {
  simt::require_shared_row(to_shared);
  if (reinterpret_cast<uintptr_t>(from_global) % simt::kRowBytes != 0)
    simt::require(false, "a copy's source is misaligned");
  std::memset(to_shared, 0xFF, simt::kRowBytes);
  simt::pending_copies().push_back({to_shared, from_global});
}

void wait_for_copies() {
  simt::require_sm80("cp.async");
  for (const auto [to, from] : simt::pending_copies()) std::memcpy(to, from, simt::kRowBytes);
  simt::pending_copies().clear();
}

void wait_for_previous_kernel() { simt::wait_for_predecessor(); }

void* dynamic_shared_memory() { return simt::block_memory().data(); }

}  // namespace evs::cuda
