#pragma once

// Lets g++ compile the shipped CUDA sources and run them on the CPU. Each CUDA thread is a fiber,
// and one block runs at a time. docs/testing.md says what this can and cannot catch.

#include <cuda_runtime.h>
// It declares threadIdx and blockDim as constants, so it comes before the macros below.
#include <curand_kernel.h>

#include <functional>

namespace simt {

extern uint3 thread_index;
extern uint3 block_index;

void sync_threads(int line);
float shuffle_xor(unsigned mask, float value, int lane_mask, int line);

void launch(dim3 grid, int threads, cudaStream_t stream, std::function<void()> kernel);

}  // namespace simt

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): these are CUDA's names
#undef __shared__
#define __shared__ static
#define __launch_bounds__(threads)
#define threadIdx simt::thread_index
#define blockIdx simt::block_index
#define __syncthreads() simt::sync_threads(__LINE__)
#define __shfl_xor_sync(mask, value, lane_mask) simt::shuffle_xor(mask, value, lane_mask, __LINE__)
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
