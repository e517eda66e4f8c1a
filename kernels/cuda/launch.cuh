#pragma once

#include <cstdint>

#ifndef __CUDACC__
#include "tests/simt/simt.h"
#endif

#include "kernels/cuda/kernels.h"

namespace evs::cuda {

/// Every kernel runs blocks of this many threads, and takes its model from blockIdx.y.
constexpr int kThreads = 256;
constexpr int kWarp = 32;
constexpr int kWarps = kThreads / kWarp;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

struct Grid {
  int blocks;
  int models;
};

/// The one place where kernels are launched, which lets g++ compile them for the emulator.
template <class... Args>
void launch(void (*kernel)(Args...), Grid grid, const Context& context, Args... args) {
  const dim3 blocks(grid.blocks, grid.models);
#ifdef __CUDACC__
  kernel<<<blocks, kThreads, 0, context.stream()>>>(args...);
#else
  simt::launch(blocks, kThreads, context.stream(), [=] { kernel(args...); });
#endif
  EVS_CHECK(cudaGetLastError());
}

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int block_index() { return static_cast<int>(blockIdx.x); }
__device__ inline int model_index() { return static_cast<int>(blockIdx.y); }

}  // namespace evs::cuda
