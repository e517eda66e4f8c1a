#pragma once

#include "kernels/cuda/quad.cuh"

// After the line above, which under the emulator has to include it first.
#include <curand_kernel.h>

namespace evs::cuda {

/// A generator placed at one group of four. No state is stored: placing it is as cheap as a draw.
__device__ inline curandStatePhilox4_32_10_t generator_at(const RandomKey& key, uint32_t group) {
  curandStatePhilox4_32_10_t state;
  curand_init(key.seed, key.step, (static_cast<uint64_t>(key.site) << 34U) + uint64_t{4} * group,
              &state);
  return state;
}

__device__ inline Quad normals_at(const RandomKey& key, uint32_t group) {
  auto state = generator_at(key, group);
  const float4 n = curand_normal4(&state);
  return {{n.x, n.y, n.z, n.w}};
}

/// Standard normals for this block's model, for a matrix of `cols` columns.
class NoiseSource {
 public:
  __device__ NoiseSource(const Noise& noise, int cols)
      : on_(noise.seeds != nullptr), quads_(ceil_div(cols, kQuad)) {
    if (on_) key_ = {noise.seeds[model_index()], static_cast<uint64_t>(*noise.step), noise.site};
  }

  __device__ NoiseSource(const RandomKey& key, int cols)
      : on_(true), quads_(ceil_div(cols, kQuad)), key_(key) {}

  [[nodiscard]] __device__ Quad at(int row, int col) const {
    return on_ ? normals_at(key_, row * quads_ + col / kQuad) : Quad{};
  }

 private:
  bool on_;
  int quads_;
  RandomKey key_{};
};

}  // namespace evs::cuda
