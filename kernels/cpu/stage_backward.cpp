#include "kernels/cpu/kernels.h"

namespace evs::cpu {
namespace {

template <Activation kActivation>
EVS_HD void through(const StageBackward& op, Rows rows, float* sums) {
  const int cols = op.output.cols;
  StageSettings s = op.settings[rows.model];
  s.activation = kActivation;  // so that the loop has no branch
  const float cost_scale = s.cost_weight / static_cast<float>(op.output.rows);
  float* d_gain = sums + cols;
  for (int row = rows.first; row < rows.end; ++row) {
    const float* d_output = op.d_output.row(rows.model, row);
    const float* output = op.output.row(rows.model, row);
    const float* normalized = op.normalized.row(rows.model, row);
    float* d_sum = op.d_sum.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) {
      const float d = activation_gradient(d_output[col], output[col], s, cost_scale);
      d_sum[col] = d;
      sums[col] += d;
      d_gain[col] += d * normalized[col];
    }
  }
}

/// Leaves the gradient at batch norm's output in d_sum. `sums` gets the shift's gradient, then the
/// gain's.
EVS_VECTORIZED void through_activation(const StageBackward& op, Rows rows, float* sums) {
  switch (op.settings[rows.model].activation) {
    case Activation::kSigmoid:
      return through<Activation::kSigmoid>(op, rows, sums);
    case Activation::kLeakyRelu:
      return through<Activation::kLeakyRelu>(op, rows, sums);
    case Activation::kSoftplus:
      return through<Activation::kSoftplus>(op, rows, sums);
  }
}

EVS_VECTORIZED void through_norm(const StageBackward& op, Rows rows, const float* sums) {
  const int cols = op.output.cols;
  const float share = op.row_share();
  const float* gain = op.gain.row(rows.model);
  const float* inverse = op.inverse_deviation.row(rows.model);
  const float* d_gain = sums + cols;
  for (int row = rows.first; row < rows.end; ++row) {
    const float* normalized = op.normalized.row(rows.model, row);
    float* d = op.d_sum.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) {
      d[col] = norm_gradient(d[col], normalized[col], gain[col] * inverse[col], share * sums[col],
                             share * d_gain[col]);
    }
  }
}

}  // namespace

void run(const StageBackward& op, ThreadTeam& team) {
  const int cols = op.output.cols;
  for (int model = 0; model < op.output.models; ++model) {
    const auto sums =
        team.sum_rows(model, op.output.rows, 2 * cols,
                      [&](const Rows& rows, float* s) { through_activation(op, rows, s); });
    team.for_rows(model, op.output.rows,
                  [&](const Rows& rows) { through_norm(op, rows, sums.data()); });
    for (int col = 0; col < cols; ++col) {
      op.d_shift.row(model)[col] = sums[col];
      op.d_gain.row(model)[col] = op.settings[model].learn_gain ? sums[cols + col] : 0.0F;
    }
  }
}

}  // namespace evs::cpu
