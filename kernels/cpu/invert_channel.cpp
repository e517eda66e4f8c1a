#include "kernels/cpu/kernels.h"

namespace evs::cpu {
namespace {

/// Gauss-Jordan elimination in place, which a positive definite matrix needs no pivoting for. At
/// these sizes its plain rows vectorise better than a library's Cholesky factor and two solves.
EVS_VECTORIZED float invert(float* matrix, int size, int pitch) {
  float* pivot_row = matrix + int64_t{size} * pitch;
  float log_determinant = 0;
  for (int64_t k = 0; k < size; ++k) {
    const float pivot = matrix[k * pitch + k];
    log_determinant += std::log(pivot);
    matrix[k * pitch + k] = 1;
    const float inverse = 1 / pivot;
#pragma omp simd
    for (int col = 0; col < pitch; ++col) pivot_row[col] = matrix[k * pitch + col] * inverse;
    for (int64_t i = 0; i < size; ++i) {
      float* row = matrix + i * pitch;
      const float factor = row[k];
      for (int block = 0; block < pitch; block += 8) {
#pragma omp simd
        for (int col = 0; col < 8; ++col) row[block + col] -= factor * pivot_row[block + col];
      }
      row[k] = -factor * inverse;
    }
    std::copy_n(pivot_row, pitch, matrix + k * pitch);
  }
  return log_determinant;
}

EVS_VECTORIZED void invert_one(const InvertChannel& op, int model, int index, float* matrix,
                               int pitch) {
  const int size = op.signal.cols;
  const float* g = op.gains.row(model, index);
  for (int64_t i = 0; i < size; ++i) {
    const float* signal = op.signal.row(model, static_cast<int>(i));
    for (int j = 0; j < size; ++j) matrix[i * pitch + j] = g[i] * signal[j] * g[j];
    matrix[i * pitch + i] += op.noise.of(model);
  }
  op.log_determinants.row(model, index)[0] = invert(matrix, size, pitch);
  float* out = op.inverses.row(model, index);
  for (int64_t i = 0; i < size; ++i, out += op.signal.pitch) {
    op.diagonals.row(model, index)[i] = matrix[i * pitch + i];
    for (int j = 0; j < size; ++j) out[j] = g[i] * matrix[i * pitch + j] * g[j];
  }
}

}  // namespace

void run(const InvertChannel& op, ThreadTeam& team) {
  const int pitch = round_up(op.signal.cols, 8);
  for (int model = 0; model < op.gains.models; ++model) {
    team.for_each(op.gains.rows, [&](int index) {
      thread_local std::vector<float> matrix;
      matrix.assign(int64_t{op.signal.cols + 1} * pitch, 0);
      invert_one(op, model, index, matrix.data(), pitch);
    });
  }
}

}  // namespace evs::cpu
