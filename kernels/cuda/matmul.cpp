#include "kernels/cuda/kernels.h"

namespace evs::cuda {
namespace {

// cuBLAS is column-major, so it sees each of our matrices transposed: C' = B' A'.
void multiply(const Matmul& op, const Matrix& c, float alpha, float beta, const Context& context) {
  EVS_CHECK(cublasGemmStridedBatchedEx(
      context.blas(), op.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N,
      op.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N, c.cols, c.rows, op.depth(), &alpha, op.b.data,
      CUDA_R_32F, op.b.pitch, op.b.stride, op.a.data, CUDA_R_32F, op.a.pitch, op.a.stride, &beta,
      c.data, CUDA_R_32F, c.pitch, c.stride, c.models,
      op.precision == Precision::kTf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F,
      CUBLAS_GEMM_DEFAULT));
}

}  // namespace

void run(const Matmul& op, Context& context) {
  const Scalar keep = op.accumulate ? op.keep : Scalar{};
  if (op.scale.per_model == nullptr && keep.per_model == nullptr)
    return multiply(op, op.c, op.scale.value, keep.value, context);
  multiply(op, op.unscaled, 1, 0, context);
  const Matrix& kept = op.accumulate ? op.c : op.unscaled;  // c may hold anything, even NaN
  run(Map{op.c, Rule::kLinear, op.unscaled, kept, kept, op.scale, keep}, context);
}

}  // namespace evs::cuda
