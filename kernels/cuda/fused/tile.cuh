#pragma once

// A lane's share of a 16 x 16 tile.
//
// Tensor cores give lane l two pairs of columns, 8 apart, in each of the rows l / 4 and l / 4 + 8.
// We let those stand for the four adjacent columns from 4 (l % 4). A product is not changed by an
// order of columns that both factors share, and so a lane holds whole quads: one 16-byte access
// and one Philox draw. A weight matrix's rows become a product's columns, and take that order too.

#include "kernels/cuda/fused/tensors.h"
#include "kernels/cuda/instructions.cuh"
#include "kernels/cuda/quad.cuh"

#include <cuda_fp16.h>

namespace evs::cuda::fused {

template <class T, int kCount>
struct Several {
  T items[kCount];  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
  __device__ T& operator[](int i) { return items[i]; }
  __device__ const T& operator[](int i) const { return items[i]; }
};

/// Calls body(0) to body(kCount - 1), unrolled so that indexed arrays can stay in registers.
template <int kCount, class Body>
__device__ __forceinline__ void unrolled(const Body& body) {
#ifdef __CUDACC__
#pragma unroll
#endif
  for (int i = 0; i < kCount; ++i) body(i);
}

template <int kCount, class Item>
__device__ __forceinline__ auto make_several(const Item& item) {
  Several<decltype(item(0)), kCount> all;
  unrolled<kCount>([&](int i) { all[i] = item(i); });
  return all;
}

/// warp_index(), for the whole warp to call. The shuffle tells the compiler that all lanes agree,
/// so it needs no code for a warp that has parted ways.
__device__ inline int shared_warp_index() {
#ifdef __CUDACC__
  return __shfl_sync(kAllLanes, warp_index(), 0);
#else
  return warp_index();
#endif
}

/// A lane's quads of a tile: one in its upper half, and one in its lower half.
using Values = Several<Quad, 2>;

/// The values whose element i of half h is element(h, i).
template <class Element>
__device__ __forceinline__ Values make_values(const Element& element) {
  return make_several<2>([&](int h) { return make_quad([&](int i) { return element(h, i); }); });
}

__device__ inline int lane_col(int tile) { return tile * kTile + lane_index() % 4 * kQuad; }
__device__ inline int lane_row(int tile, int half) {
  return tile * kTile + lane_index() / 4 + 8 * half;
}
__device__ inline int lane_weight_row(int tile, int half) {
  const int row = lane_index() / 4;
  return tile * kTile + row / 2 * kQuad + row % 2 + 2 * half;
}

__device__ inline Values values_of(const Accumulator& c) {
  return make_values([&](int h, int i) { return c.sums[i / 2 * 4 + 2 * h + i % 2]; });
}

/// Too large a value becomes infinity, so that overflow shows in the loss.
__device__ inline Fragment to_halves(const Values& values) {
  Fragment fragment;
  unrolled<4>([&](int m) {
    const Quad& quad = values[m % 2];
    const __half2_raw pair = __floats2half2_rn(quad[m / 2 * 2], quad[m / 2 * 2 + 1]);
    fragment.words[m] = pair.x | static_cast<uint32_t>(pair.y) << 16U;
  });
  return fragment;
}

__device__ inline Values to_floats(const Fragment& fragment) {
  return make_values([&](int h, int i) {
    const auto bits = static_cast<uint16_t>(fragment.words[i / 2 * 2 + h] >> (i % 2 * 16));
    return __half2float(__half_raw{bits});
  });
}

/// A tile's transpose is that of each matrix, with the two off its diagonal exchanged.
__device__ inline Fragment swap_corners(const Fragment& f) {
  return {{f.words[0], f.words[2], f.words[1], f.words[3]}};
}
__device__ inline Fragment transposed(const Fragment& f) {
  return swap_corners(transpose_each_matrix(f));
}

/// From shared memory. Each matrix is 128 adjacent bytes, so no two of its rows share a bank.
__device__ inline const void* lane_bytes(const HalfTile& tile) {
  return reinterpret_cast<const Fragment*>(&tile) + lane_index();
}
__device__ inline Fragment load_shared(const HalfTile& tile) {
  return load_matrices(lane_bytes(tile), false);
}
__device__ inline Fragment load_shared_transposed(const HalfTile& tile) {
  return swap_corners(load_matrices(lane_bytes(tile), true));
}

/// A whole warp copies one tile.
__device__ inline void copy_tile(HalfTile& to_shared, const HalfTile& from) {
  copy_async(reinterpret_cast<Fragment*>(&to_shared) + lane_index(), lane_bytes(from));
}

__device__ inline Fragment read(const HalfTile& tile) {
  const int lane = lane_index();
  return {{tile.words[0][lane], tile.words[1][lane], tile.words[2][lane], tile.words[3][lane]}};
}
__device__ inline void write(HalfTile& tile, const Fragment& fragment) {
  unrolled<4>([&](int m) { tile.words[m][lane_index()] = fragment.words[m]; });
}

/// Past the first cache, since a block reads each weight once. The corners are stored swapped, so
/// that each mma finds its two words of weights in adjacent registers.
__device__ inline Fragment read(const WeightTile& tile) {
  const uint4 words = __ldcg(reinterpret_cast<const uint4*>(&tile) + lane_index());
  return {{words.x, words.z, words.y, words.w}};
}
__device__ inline void write(WeightTile& tile, const Fragment& f) {
  reinterpret_cast<uint4*>(&tile)[lane_index()] = {f.words[0], f.words[2], f.words[1], f.words[3]};
}

__device__ inline Values read(const FloatTile& tile) {
  return make_several<2>([&](int h) { return load(tile.quads[h][lane_index()]); });
}
__device__ inline void write(FloatTile& tile, const Values& values) {
  unrolled<2>([&](int h) { store(tile.quads[h][lane_index()], values[h]); });
}

/// A tile of an ordinary matrix of weights, with zeros past its edges.
__device__ inline Values load_weight_tile(const Matrix& m, int row, int col) {
  return make_several<2>([&](int h) {
    const int own = lane_weight_row(row, h);
    return own < m.rows ? load(m, own, lane_col(col)) : Quad{};
  });
}

/// The sum over the eight lanes that share these columns, given to each of them.
__device__ inline Quad sum_over_lanes(Quad q) {
  unrolled<3>([&](int round) {
    q += make_quad([&](int i) { return __shfl_xor_sync(kAllLanes, q[i], 4 << round); });
  });
  return q;
}

__device__ inline Quad add_halves(const Values& values) {
  return make_quad([&](int i) { return values[0][i] + values[1][i]; });
}

/// Stores the sum of each of a tile's columns. At each exchange a lane keeps half of its columns
/// and gives away the rest, which takes 4 shuffles in place of 12.
__device__ inline void store_column_sums(const PartialSums& sums, int row, int col,
                                         const Values& values) {
  const auto trade = [](float low, float high, int bit) {
    const bool keeps_high = (lane_index() & bit) != 0;
    return (keeps_high ? high : low) + __shfl_xor_sync(kAllLanes, keeps_high ? low : high, bit);
  };
  const Quad q = add_halves(values);
  const float even = trade(q[0], q[2], 16);
  const float odd = trade(q[1], q[3], 16);
  float sum = trade(even, odd, 8);
  sum += __shfl_xor_sync(kAllLanes, sum, 4);
  if ((lane_index() & 4) == 0) sums.row(model_index(), row)[lane_col(col) + lane_index() / 8] = sum;
}

/// Adds the warp's values to a total of its own. The atomic only spares it a wait for the old one.
__device__ inline void add_to_warp_total(const Totals& totals, float value) {
  static_assert(kWarps == kTotalsForBlock);
  unrolled<5>([&](int round) { value += __shfl_xor_sync(kAllLanes, value, 1 << round); });
  if (lane_index() > 0) return;
  atomicAdd(totals.row(model_index()) + block_index() * kWarps + warp_index(), double{value});
}

template <class Term>
__device__ __forceinline__ float sum_of(const Values& values, const Term& term) {
  float sum = 0;
  unrolled<2 * kQuad>([&](int i) { sum += term(values[i / kQuad][i % kQuad]); });
  return sum;
}

}  // namespace evs::cuda::fused
