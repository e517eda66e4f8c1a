#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cufft.h>

#include <stdexcept>
#include <string>

/// Throws unless a CUDA, cuBLAS or cuFFT call succeeded.
#define EVS_CHECK(call) ::evs::cuda::check((call), #call, __FILE__, __LINE__)

namespace evs::cuda {

inline std::string describe(cudaError_t status) {
  return std::string(cudaGetErrorName(status)) + " (" + cudaGetErrorString(status) + ")";
}
inline std::string describe(cublasStatus_t status) { return cublasGetStatusName(status); }
inline std::string describe(cufftResult status) { return "cuFFT error " + std::to_string(status); }

/// All three libraries use 0 for success.
template <class Status>
void check(Status status, const char* call, const char* file, int line) {
  if (status == Status{}) return;
  throw std::runtime_error(describe(status) + " from " + call + " at " + file + ":" +
                           std::to_string(line));
}

}  // namespace evs::cuda
