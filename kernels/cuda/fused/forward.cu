#include "kernels/cuda/fused/batch_norm.cuh"

namespace evs::cuda::fused {
namespace {

template <int kTiles>
__global__ void __launch_bounds__(kThreads, kResidentBlocks<kTiles>) forward(Forward op) {
  const auto rows = own_rows<kTiles>(op.batches);
  const auto input = Panel<kTiles>::number(0);
  const auto hidden = Panel<kTiles>::number(1);
  const int64_t step = current_step(op.batches);
  const TileNoise<kTiles> noise(op.batches, step,
                                op.first ? Site::kInput : op.before.training_noise,
                                op.first ? op.batches.patches.cols : op.before.units, rows);
  // The first stage follows the update, which writes the weights.
  if (op.first) wait_for_previous_kernel();
  Product<kTiles> product(op.stage.hidden_weights);
  if (op.first) {
    input_layer(op.batches, step, rows, noise, into(input, op.input, rows));
  } else {
    wait_for_previous_kernel();
    output_layer(op.before, rows, noise, into(input, op.input, rows));
  }
  __syncthreads();  // the input is written
  hidden_layer(op.stage, product, input, into(hidden, op.stage.hidden, rows));
  sum_layer(op.stage, input, hidden,
            [&](int col, const auto& sums) { store_sums(op.stage, rows, col, sums); });
}

}  // namespace

void run(const Forward& op, const Launcher& launcher) {
  launch_chain(forward<1>, forward<2>, forward<4>, op, launcher);
}

}  // namespace evs::cuda::fused
