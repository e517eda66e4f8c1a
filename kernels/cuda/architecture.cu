// What the kernels were compiled for, which only nvcc and the driver know.

#include <algorithm>

#include "kernels/cuda/launch.cuh"

namespace evs::cuda {
namespace {

__global__ void any_kernel() {}

}  // namespace

int oldest_compiled_architecture() { return std::min({__CUDA_ARCH_LIST__}) / 10; }

cudaError_t running_architecture(int& architecture) {
  cudaFuncAttributes attributes{};
  const cudaError_t status =
      cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(any_kernel));
  architecture = attributes.ptxVersion;
  return status;
}

}  // namespace evs::cuda
