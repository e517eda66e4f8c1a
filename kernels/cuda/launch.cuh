#pragma once

#include <cstdint>

#include "kernels/cuda/kernels.h"

namespace evs::cuda {

/// Every kernel runs blocks of this many threads, and takes its model from blockIdx.y.
constexpr int kThreads = 256;
constexpr int kWarp = 32;
constexpr int kWarps = kThreads / kWarp;
constexpr unsigned kAllLanes = 0xFFFFFFFF;
constexpr int kSharedBytesUnasked = 48 * 1024;

struct Grid {
  int blocks;
  int models;
  int shared_bytes = 0;    ///< of dynamic shared memory
  bool dependent = false;  ///< it may start early, and so must call wait_for_previous_kernel()
};

/// The one place where kernels are launched, which lets g++ compile them for the emulator.
template <class... Args>
void launch(void (*kernel)(Args...), Grid grid, const Context& context, Args... args) {
  const auto* function = reinterpret_cast<const void*>(kernel);
  if (grid.shared_bytes > kSharedBytesUnasked) {
    EVS_CHECK(cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   grid.shared_bytes));
  }
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{.gridDim = dim3(grid.blocks, grid.models),
                                  .blockDim = dim3(kThreads),
                                  .dynamicSmemBytes = static_cast<size_t>(grid.shared_bytes),
                                  .stream = context.stream(),
                                  .attrs = &overlap,
                                  .numAttrs = grid.dependent ? 1U : 0U};
#ifdef __CUDACC__
  EVS_CHECK(cudaLaunchKernelEx(&config, kernel, args...));
#else
  simt::launch(config, function, [=] { kernel(args...); });
#endif
}

__device__ inline int thread_index() { return static_cast<int>(threadIdx.x); }
__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % kWarp); }
__device__ inline int warp_index() { return static_cast<int>(threadIdx.x / kWarp); }
__device__ inline int block_index() { return static_cast<int>(blockIdx.x); }
__device__ inline int model_index() { return static_cast<int>(blockIdx.y); }

}  // namespace evs::cuda
