#include "kernels/cpu/kernels.h"

namespace evs::cpu {
namespace {

/// `sums` gets the bias's gradient, then the squared errors.
EVS_VECTORIZED void compare(const SquaredError& op, Rows rows, float* sums) {
  const int cols = op.target.cols;
  const float scale = 2 * op.weights[rows.model] / static_cast<float>(op.target.rows);
  const float* bias = op.bias.row(rows.model);
  float* squares = sums + cols;
  for (int row = rows.first; row < rows.end; ++row) {
    const float* target = op.target.row(rows.model, row);
    float* estimate = op.estimate.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) {
      const float error = estimate[col] + bias[col] - target[col];
      estimate[col] = scale * error;
      sums[col] += scale * error;
      squares[col] += error * error;
    }
  }
}

}  // namespace

void run(const SquaredError& op, ThreadTeam& team) {
  const int cols = op.target.cols;
  for (int model = 0; model < op.target.models; ++model) {
    const auto sums = team.sum_rows(model, op.target.rows, 2 * cols,
                                    [&](const Rows& rows, float* s) { compare(op, rows, s); });
    for (int col = 0; col < cols; ++col) {
      op.d_bias.row(model)[col] = sums[col];
      op.error.row(model)[col] += sums[cols + col];
    }
  }
  ++*op.step;
}

}  // namespace evs::cpu
