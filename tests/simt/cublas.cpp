// Stand-ins for cuBLAS: column-major, as its documentation defines the product.

#include <cublas_v2.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "tests/simt/machine.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct cublasContext {
  int device = simt::current_device();
  cudaStream_t stream = nullptr;
  bool has_workspace = false;
};

using simt::require;

namespace {

/// Keeps 10 bits of the fraction.
float to_tf32(float value) {
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + 0x1000U) & 0xFFFFE000U);
}

/// A batch of matrices that are rows x cols after any transposition.
struct Operand {
  const float* data;
  bool transposed;
  int64_t rows;
  int64_t cols;
  int64_t leading;
  int64_t stride;
  bool tf32 = false;

  [[nodiscard]] int64_t stored_rows() const { return transposed ? cols : rows; }
  [[nodiscard]] int64_t extent() const {
    return ((transposed ? rows : cols) - 1) * leading + stored_rows();
  }

  void check(int batches, const std::string& name) const {
    require(rows > 0 && cols > 0 && leading >= stored_rows(),
            name + " has a bad size or leading dimension");
    require(reinterpret_cast<uintptr_t>(data) % 16 == 0 && leading % 4 == 0 && stride % 4 == 0,
            name + " is not aligned to 16 bytes, which tensor cores need for full speed");
    simt::require_device_memory(data, ((batches - 1) * stride + extent()) * sizeof(float), name);
  }

  /// One of the batch, dense and column-major.
  [[nodiscard]] std::vector<float> dense(int batch) const {
    std::vector<float> values(rows * cols);
    for (int64_t j = 0; j < cols; ++j) {
      for (int64_t i = 0; i < rows; ++i) {
        values[j * rows + i] =
            data[batch * stride + (transposed ? i * leading + j : j * leading + i)];
      }
    }
    if (tf32) std::ranges::transform(values, values.begin(), to_tf32);
    return values;
  }
};

void multiply(const Operand& a, const Operand& b, int batch, float alpha, float beta, float* c,
              int64_t ldc) {
  const std::vector<float> left = a.dense(batch);
  const std::vector<float> right = b.dense(batch);
  for (int64_t j = 0; j < b.cols; ++j) {
    std::vector<float> column(a.rows);
    for (int64_t k = 0; k < a.cols; ++k) {
      const float factor = right[j * b.rows + k];
      for (int64_t i = 0; i < a.rows; ++i) column[i] += left[k * a.rows + i] * factor;
    }
    for (int64_t i = 0; i < a.rows; ++i) {
      c[j * ldc + i] = alpha * column[i] + (beta == 0 ? 0 : beta * c[j * ldc + i]);
    }
  }
}

}  // namespace

const char* cublasGetStatusName(cublasStatus_t /*status*/) { return "CUBLAS_STATUS"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  simt::require_not_capturing("cublasCreate");
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  handle->has_workspace = false;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  simt::require_device_memory(workspace, bytes, "the workspace");
  handle->has_workspace = true;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, int m, int n, int k,
    const void* alpha, const void* A, cudaDataType Atype, int lda, long long strideA, const void* B,
    cudaDataType Btype, int ldb, long long strideB, const void* beta, void* C, cudaDataType Ctype,
    int ldc, long long strideC, int batchCount, cublasComputeType_t computeType,
    cublasGemmAlgo_t /*algo*/) {
  const bool tf32 = computeType == CUBLAS_COMPUTE_32F_FAST_TF32;
  require(handle->device == simt::current_device(), "the cuBLAS handle belongs to another device");
  require(!tf32 || simt::current_kind().architecture >= 80, "TF32 needs sm_80");
  require(handle->has_workspace, "the cuBLAS handle has no workspace of its own");
  require(Atype == CUDA_R_32F && Btype == CUDA_R_32F && Ctype == CUDA_R_32F &&
              (computeType == CUBLAS_COMPUTE_32F || tf32),
          "these types are not emulated");
  auto* out = static_cast<float*>(C);
  const Operand a{static_cast<const float*>(A), transa != CUBLAS_OP_N, m, k, lda, strideA, tf32};
  const Operand b{static_cast<const float*>(B), transb != CUBLAS_OP_N, k, n, ldb, strideB, tf32};
  const Operand c{out, false, m, n, ldc, strideC};
  a.check(batchCount, "A");
  b.check(batchCount, "B");
  c.check(batchCount, "C");
  require(batchCount == 1 || strideC >= c.extent(), "the batch's outputs overlap");

  const float alpha_now = *static_cast<const float*>(alpha);
  const float beta_now = *static_cast<const float*>(beta);
  simt::enqueue_launch(handle->stream, [=] {
    for (int batch = 0; batch < batchCount; ++batch)
      multiply(a, b, batch, alpha_now, beta_now, out + batch * strideC, ldc);
  });
  return CUBLAS_STATUS_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
