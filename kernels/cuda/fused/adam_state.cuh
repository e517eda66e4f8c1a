#pragma once

// Moves a tile of weights and of Adam's moments between device memory and registers. That traffic
// is most of a cohort's time.

#include "kernels/cuda/fused/tile.cuh"
#include "kernels/cuda/noise.cuh"

namespace evs::cuda::fused {

struct AdamTile {
  Values weight;
  Values first;
  Values second;
};

/// A parameter's element in another slab of the same layout.
__device__ inline float* in_slab(const Matrix& slab, const Adam& adam, const float* parameter) {
  return slab.data + (parameter - adam.parameters.data);
}

/// Calls body(half, address) for those of a lane's quads of a tile that lie inside the matrix.
/// The padding of a row's last quad has no gradient, so Adam leaves it zero.
template <class Body>
__device__ __forceinline__ void for_own_quads(const Matrix& m, int row, int col, const Body& body) {
  unrolled<2>([&](int h) {
    const int own = lane_weight_row(row, h);
    if (own < m.rows && lane_col(col) < m.cols) body(h, m.row(model_index(), own) + lane_col(col));
  });
}

__device__ inline Quad load_state(const float* address, AdamStorage storage) {
  const auto* quad = reinterpret_cast<const float4*>(address);
  const float4 q = storage == AdamStorage::kStreaming ? __ldcs(quad) : __ldcg(quad);
  return {{q.x, q.y, q.z, q.w}};
}

__device__ inline void store_state(float* address, const Quad& q, AdamStorage storage) {
  if (storage != AdamStorage::kStreaming) return store(address, q);
  __stcs(reinterpret_cast<float4*>(address), float4{q[0], q[1], q[2], q[3]});
}

/// bf16 is the upper half of a float.
__device__ inline Values from_bf16(const Fragment& f) {
  return make_values([&](int h, int i) {
    const uint32_t word = f.words[2 * h + i / 2];
    return __uint_as_float(i % 2 == 0 ? word << 16U : word & 0xFFFF0000U);
  });
}

/// Adds half of a word of `dither` to each value's lower half, and then drops that half.
__device__ inline Fragment to_bf16(const Values& values, const Fragment& dither) {
  Fragment f;
  unrolled<4>([&](int m) {
    const uint32_t low = __float_as_uint(values[m / 2][m % 2 * 2]) + (dither.words[m] & 0xFFFFU);
    const uint32_t high = __float_as_uint(values[m / 2][m % 2 * 2 + 1]) + (dither.words[m] >> 16U);
    f.words[m] = low >> 16U | (high & 0xFFFF0000U);
  });
  return f;
}

template <AdamStorage kStorage>
__device__ inline AdamTile load_adam_tile(const Update& op, const WeightBlock& block, int row,
                                          int col) {
  constexpr bool kHalfMoments = kStorage == AdamStorage::kHalfMoments;
  AdamTile tile;
  for_own_quads(block.weights, row, col, [&](int h, const float* weight) {
    tile.weight[h] = load_state(weight, kStorage);
    if (kHalfMoments) return;
    tile.first[h] = load_state(in_slab(op.adam.first_moment, op.adam, weight), kStorage);
    tile.second[h] = load_state(in_slab(op.adam.second_moment, op.adam, weight), kStorage);
  });
  if (kHalfMoments && row < block.copy.rows && col < block.copy.cols) {
    tile.first = from_bf16(read(block.first_moment.at(model_index(), row, col)));
    tile.second = from_bf16(read(block.second_moment.at(model_index(), row, col)));
  }
  return tile;
}

/// The second moment moves by a thousandth a step, which rounding to nearest would lose.
__device__ inline void store_half_moments(const Update& op, const WeightBlock& block, int row,
                                          int col, const AdamTile& tile) {
  constexpr uint32_t kNearest = 0x80008000;
  write(block.first_moment.at(model_index(), row, col),
        to_bf16(tile.first, {{kNearest, kNearest, kNearest, kNearest}}));
  const auto matrix = static_cast<uint32_t>(block.weights.data - op.adam.parameters.data);
  const RandomKey key{op.batches.seeds[model_index()], static_cast<uint64_t>(*op.adam.step),
                      Site::kRounding};
  auto state = generator_at(key, matrix + (row * block.copy.cols + col) * kWarp + lane_index());
  const uint4 random = curand4(&state);
  write(block.second_moment.at(model_index(), row, col),
        to_bf16(tile.second, {{random.x, random.y, random.z, random.w}}));
}

template <AdamStorage kStorage>
__device__ inline void store_adam_tile(const Update& op, const WeightBlock& block, int row, int col,
                                       const AdamTile& tile) {
  constexpr bool kHalfMoments = kStorage == AdamStorage::kHalfMoments;
  write(block.copy.at(model_index(), row, col), to_halves(tile.weight));
  for_own_quads(block.weights, row, col, [&](int h, float* weight) {
    store_state(weight, tile.weight[h], kStorage);
    if (kHalfMoments) return;
    store_state(in_slab(op.adam.first_moment, op.adam, weight), tile.first[h], kStorage);
    store_state(in_slab(op.adam.second_moment, op.adam, weight), tile.second[h], kStorage);
  });
  if (kHalfMoments) store_half_moments(op, block, row, col, tile);
}

}  // namespace evs::cuda::fused
