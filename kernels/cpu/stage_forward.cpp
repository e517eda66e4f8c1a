#include <vector>

#include "kernels/cpu/kernels.h"
#include "kernels/cpu/noise.h"

namespace evs::cpu {
namespace {

EVS_VECTORIZED void add_values(const Matrix& values, Rows rows, float* sums) {
  const int cols = values.cols;
  for (int row = rows.first; row < rows.end; ++row) {
    const float* x = values.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) sums[col] += x[col];
  }
}

EVS_VECTORIZED void add_squares(const Matrix& values, Rows rows, const float* mean, float* sums) {
  const int cols = values.cols;
  for (int row = rows.first; row < rows.end; ++row) {
    const float* x = values.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) sums[col] += (x[col] - mean[col]) * (x[col] - mean[col]);
  }
}

/// Returns the batch's mean, and updates the inverse deviation and the running statistics.
std::vector<float> measure_batch(const StageForward& op, int model, ThreadTeam& team) {
  const int count = op.sum.rows;
  auto mean = team.sum_rows(model, count, op.sum.cols,
                            [&](const Rows& rows, float* sums) { add_values(op.sum, rows, sums); });
  for (float& value : mean) value /= static_cast<float>(count);
  const auto squares = team.sum_rows(model, count, op.sum.cols, [&](const Rows& rows, float* sums) {
    add_squares(op.sum, rows, mean.data(), sums);
  });
  float* inverse = op.inverse_deviation.row(model);
  float* past_mean = op.running_mean.row(model);
  float* past_variance = op.running_variance.row(model);
  for (int col = 0; col < op.sum.cols; ++col) {
    const float variance = squares[col] / static_cast<float>(count);
    inverse[col] = inverse_deviation(variance);
    past_mean[col] = running_average(past_mean[col], mean[col]);
    past_variance[col] = running_variance(past_variance[col], variance, count);
  }
  return mean;
}

/// Returns the running mean, and sets the inverse deviation to match.
std::vector<float> recall_statistics(const StageForward& op, int model) {
  const float* variance = op.running_variance.row(model);
  std::transform(variance, variance + op.sum.cols, op.inverse_deviation.row(model),
                 [](float v) { return inverse_deviation(v); });
  return {op.running_mean.row(model), op.running_mean.row(model) + op.sum.cols};
}

template <Activation kActivation>
EVS_HD void respond_with(const StageForward& op, Rows rows, const float* mean, float* costs) {
  const int cols = op.sum.cols;
  const StageSettings s = op.settings[rows.model];
  const float* inverse = op.inverse_deviation.row(rows.model);
  const float* gain = op.gain.row(rows.model);
  const float* shift = op.shift.row(rows.model);
  const float* noise = block_noise(op.noise, rows, cols);
  for (int row = rows.first; row < rows.end; ++row, noise += round_up(cols, kQuad)) {
    float* sum = op.sum.row(rows.model, row);
    float* output = op.output.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) {
      const float normalized = (sum[col] - mean[col]) * inverse[col];
      const float drive = gain[col] * normalized + shift[col] + s.noise * noise[col];
      const float y = activate(drive, kActivation, s.slope);
      sum[col] = normalized;
      output[col] = y;
      costs[col] += metabolic_cost(y, s.beta);
    }
  }
}

EVS_VECTORIZED void respond(const StageForward& op, Rows rows, const float* mean, float* costs) {
  switch (op.settings[rows.model].activation) {
    case Activation::kSigmoid:
      return respond_with<Activation::kSigmoid>(op, rows, mean, costs);
    case Activation::kLeakyRelu:
      return respond_with<Activation::kLeakyRelu>(op, rows, mean, costs);
    case Activation::kSoftplus:
      return respond_with<Activation::kSoftplus>(op, rows, mean, costs);
  }
}

}  // namespace

void run(const StageForward& op, ThreadTeam& team) {
  if (const auto product = residual_product(op)) run(*product, team);
  for (int model = 0; model < op.sum.models; ++model) {
    const auto mean = op.training ? measure_batch(op, model, team) : recall_statistics(op, model);
    const auto costs =
        team.sum_rows(model, op.sum.rows, op.sum.cols,
                      [&](const Rows& rows, float* sums) { respond(op, rows, mean.data(), sums); });
    for (int col = 0; col < op.sum.cols; ++col) op.cost.row(model)[col] += costs[col];
  }
}

}  // namespace evs::cpu
