#pragma once

// Lets g++ compile the shipped CUDA sources and run them on the CPU. Each CUDA thread is a fiber,
// and one block runs at a time. docs/testing.md says what this can and cannot catch.

#include <cuda_runtime.h>
// It declares threadIdx and blockDim as constants, so it comes before the macros below.
#include <curand_kernel.h>

#include <bit>
#include <functional>

namespace simt {

extern uint3 thread_index;
extern uint3 block_index;

void sync_threads(int line);
float shuffle_xor(unsigned mask, float value, int lane_mask, int line);

void launch(const cudaLaunchConfig_t& config, const void* function, std::function<void()> kernel);
/// Host code that stands in for a library's kernels, and so may touch device memory.
void run_library(cudaStream_t stream, std::function<void()> work);

}  // namespace simt

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): these are CUDA's names
#undef __shared__
#define __shared__ static
#define __launch_bounds__(...)
#define __CUDA_ARCH_LIST__ 750, 800, 900
#define threadIdx simt::thread_index
#define blockIdx simt::block_index
#define __syncthreads() simt::sync_threads(__LINE__)
#define __shfl_xor_sync(mask, value, lane_mask) simt::shuffle_xor(mask, value, lane_mask, __LINE__)
#define __float_as_uint std::bit_cast<uint32_t>
#define __uint_as_float std::bit_cast<float>

template <class T>
T __ldcg(const T* address) {
  return *address;
}
inline float4 __ldcs(const float4* address) { return *address; }
inline void __stcs(float4* address, float4 value) { *address = value; }
inline void atomicAdd(double* address, double value) { *address += value; }
inline int min(int a, int b) { return a < b ? a : b; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
