#include "kernels/cpu/kernels.h"
#include "kernels/cpu/noise.h"

namespace evs::cpu {
namespace {

const float* source_row(const GatherBatch& op, int model, int row) {
  const int position = static_cast<int>(*op.noise.step % op.batches) * op.batch_size + row;
  const int64_t entry = int64_t{model} * op.patches.rows + position;
  return op.patches.row(0, op.order != nullptr ? op.order[entry] : position);
}

EVS_VECTORIZED void gather(const GatherBatch& op, Rows rows) {
  const int cols = op.clean.cols;
  // Patches lie scattered in main memory: they arrive while the noise is being made.
  for (int row = rows.first; row < rows.end; ++row) {
    const float* patch = source_row(op, rows.model, row);
    for (int col = 0; col < cols; col += 16) __builtin_prefetch(patch + col);
  }
  const float level = op.noise_levels[rows.model];
  const float* block = level == 0 ? nullptr : block_noise(op.noise, rows, cols);
  for (int row = rows.first; row < rows.end; ++row) {
    const float* patch = source_row(op, rows.model, row);
    const float* noise = level == 0 ? patch : block + (row - rows.first) * round_up(cols, kQuad);
    float* clean = op.clean.row(rows.model, row);
    float* noisy = op.noisy.row(rows.model, row);
#pragma omp simd
    for (int col = 0; col < cols; ++col) {
      clean[col] = patch[col];
      noisy[col] = patch[col] + level * noise[col];
    }
  }
}

}  // namespace

void run(const GatherBatch& op, ThreadTeam& team) {
  for (int model = 0; model < op.clean.models; ++model) {
    team.for_rows(model, op.clean.rows, [&](const Rows& rows) { gather(op, rows); });
  }
}

}  // namespace evs::cpu
