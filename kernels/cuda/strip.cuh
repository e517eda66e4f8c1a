#pragma once

// Kernels that sum over the batch give each block a strip of columns and all of its rows. The sums
// then need no atomics and no grid-wide barrier, and are the same on every run.

#include "kernels/cuda/quad.cuh"

namespace evs::cuda {
// Internal linkage, or GCC's AddressSanitizer would not guard the emulator's shared arrays.
namespace {

/// A thread's part of a strip that is `kQuads` quads wide: one quad of every kLanes-th row.
template <int kQuads>
struct Strip {
  static constexpr int kCols = kQuads * kQuad;
  static constexpr int kLanes = kThreads / kQuads;

  int quad = thread_index() % kQuads;
  int lane = thread_index() / kQuads;  ///< also its first row
  int col = block_index() * kCols + quad * kQuad;

  /// One thread for each quad, to write per-column results.
  [[nodiscard]] __device__ bool leads() const { return lane == 0; }

  /// The sum over the threads that share this quad, given to each of them. The whole block must
  /// call it.
  [[nodiscard]] __device__ Quad sum(Quad q) const {
    __shared__ float4 partial[kWarps][kQuads];  // NOLINT(modernize-avoid-c-arrays)
    for (int distance = kQuads; distance < kWarp; distance *= 2) {
      q += make_quad([&](int i) { return __shfl_xor_sync(kAllLanes, q[i], distance); });
    }
    if (thread_index() % kWarp < kQuads) store(&partial[thread_index() / kWarp][quad].x, q);
    __syncthreads();  // the partial sums are written
    Quad total;
    for (const auto& warp : partial) total += load(&warp[quad].x);
    __syncthreads();  // and read, before a later call overwrites them
    return total;
  }

  static Grid grid(const Matrix& m) { return {ceil_div(m.cols, kCols), m.models}; }
};

using NarrowStrip = Strip<2>;
using WideStrip = Strip<8>;

/// Wide strips read whole 128-byte lines, but only a cohort has enough of them to fill a GPU.
template <class Op>
void launch_strips(void (*narrow)(Op), void (*wide)(Op), const Matrix& m, const Context& context,
                   const Op& op) {
  constexpr int kBlocksToFillGpu = 128;
  if (WideStrip::grid(m).blocks * m.models >= kBlocksToFillGpu) {
    launch(wide, WideStrip::grid(m), context, op);
  } else {
    launch(narrow, NarrowStrip::grid(m), context, op);
  }
}

}  // namespace
}  // namespace evs::cuda
