#include "kernels/cuda/noise.cuh"

namespace evs::cuda {
namespace {

__global__ void __launch_bounds__(kThreads) gather_batch(GatherBatch op) {
  const auto [row, col] = place_in(op.clean);
  if (row >= op.clean.rows) return;
  const int position = static_cast<int>(*op.noise.step % op.batches) * op.batch_size + row;
  const int64_t entry = int64_t{model_index()} * op.patches.rows + position;
  const Quad patch =
      load(op.patches.row(0, op.order != nullptr ? op.order[entry] : position) + col);
  const Quad noise = NoiseSource(op.noise, op.clean.cols).at(row, col);
  const float level = op.noise_levels[model_index()];
  store(op.clean, row, col, patch);
  store(op.noisy, row, col, make_quad([&](int i) { return patch[i] + level * noise[i]; }));
}

}  // namespace

void run(const GatherBatch& op, Context& context) {
  launch(gather_batch, one_thread_a_quad(op.clean), context, op);
}

}  // namespace evs::cuda
