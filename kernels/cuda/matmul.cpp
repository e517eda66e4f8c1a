#include "kernels/cuda/kernels.h"

namespace evs::cuda {

// cuBLAS is column-major, so it sees each of our matrices transposed: C' = B' A'.
void run(const Matmul& op, Context& context) {
  const float beta = op.accumulate ? op.keep : 0;
  EVS_CHECK(cublasGemmStridedBatchedEx(
      context.blas(), op.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
      op.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, op.c.cols, op.c.rows, op.depth(), &op.scale,
      op.b.data, CUDA_R_32F, op.b.pitch, op.b.stride, op.a.data, CUDA_R_32F, op.a.pitch,
      op.a.stride, &beta, op.c.data, CUDA_R_32F, op.c.pitch, op.c.stride, op.c.models,
      op.precision == Precision::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
      CUBLAS_GEMM_DEFAULT));
}

}  // namespace evs::cuda
