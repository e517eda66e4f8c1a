#include "kernels/cpu/kernels.h"

namespace evs::cpu {
namespace {

EVS_VECTORIZED void rectify(const BiasRelu& op, Rows rows) {
  const int cols = op.values.cols;
  const float* bias = op.bias.row(rows.model);
  for (int row = rows.first; row < rows.end; ++row) {
    float* values = op.values.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) values[col] = relu(values[col] + bias[col]);
  }
}

EVS_VECTORIZED void mask(const ReluBackward& op, Rows rows, float* sums) {
  const int cols = op.values.cols;
  for (int row = rows.first; row < rows.end; ++row) {
    const float* values = op.values.row(rows.model, row);
    float* d = op.d_values.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) {
      const float gradient = d[col];
      const float masked = values[col] > 0 ? gradient : 0.0F;
      d[col] = masked;
      sums[col] += masked;
    }
  }
}

}  // namespace

void run(const BiasRelu& op, ThreadTeam& team) {
  for (int model = 0; model < op.values.models; ++model) {
    team.for_rows(model, op.values.rows, [&](const Rows& rows) { rectify(op, rows); });
  }
}

void run(const ReluBackward& op, ThreadTeam& team) {
  for (int model = 0; model < op.values.models; ++model) {
    const auto sums = team.sum_rows(model, op.values.rows, op.values.cols,
                                    [&](const Rows& rows, float* s) { mask(op, rows, s); });
    std::ranges::copy(sums, op.d_bias.row(model));
  }
}

}  // namespace evs::cpu
