// With running statistics no row needs another, so one chain takes rows through the whole network.

#include "kernels/cuda/fused/layers.cuh"

namespace evs::cuda::fused {
namespace {

// Three panels of this height fit into the shared memory of any GPU from sm_80.
constexpr int kTiles = 4;

/// Returns the panel that holds the last stage's output.
__device__ Panel<kTiles> encode(const Validate& op, int batch, const Rows<kTiles>& rows) {
  const auto hidden = Panel<kTiles>::number(2);
  const TileNoise<kTiles> input_noise(op.batches, batch, Site::kValidationInput,
                                      op.batches.patches.cols, rows);
  input_layer(op.batches, batch, rows, input_noise, into(Panel<kTiles>::number(0)));
  for (int index = 0; index < op.stage_count; ++index) {
    const StageTensors& stage = op.stages[index];
    const auto input = Panel<kTiles>::number(index % 2);
    const auto output = Panel<kTiles>::number(1 - index % 2);
    const TileNoise<kTiles> noise(op.batches, batch, stage.validation_noise, stage.units, rows);
    Product<kTiles> product(stage.hidden_weights);
    __syncthreads();  // the input is written, and the other panels have been read
    hidden_layer(stage, product, input, into(hidden));
    float cost = 0;
    sum_layer(stage, input, hidden, [&](int col, const auto& sums) {
      const Norm norm = make_norm(load(stage.running_mean, 0, lane_col(col)),
                                  load(stage.running_variance, 0, lane_col(col)));
      cost += activate_column(stage, rows, col, sums, norm, noise, into(output));
    });
    add_to_warp_total(stage.cost, cost);
  }
  return Panel<kTiles>::number(op.stage_count % 2);
}

__global__ void __launch_bounds__(kThreads, 1) validate(Validate op) {
  const int size = op.batches.size;
  const int parts = ceil_div(size, kTiles * kTile);
  for (int item = block_index(); item < op.batches.count * parts; item += op.blocks) {
    const int batch = item / parts;
    const Rows<kTiles> rows{item % parts * kTiles,
                            min(size, op.batches.patches.rows - batch * size)};
    if (rows.first_tile * kTile >= rows.batch_rows) break;  // past the end of a short last batch
    const Panel<kTiles> output = encode(op, batch, rows);
    const Patches<kTiles> patches(op.batches, batch, rows);
    Product<kTiles> product(op.decoder.weights);
    __syncthreads();  // the output is written
    const auto no_gradient = [](int /*t*/, int /*col*/, const Values& /*error*/) {};
    add_to_warp_total(op.decoder.error,
                      error_layer(op.decoder, product, output, patches, rows, no_gradient));
    __syncthreads();  // and read, before the next rows replace it
  }
}

}  // namespace

void run(const Validate& op, const Launcher& launcher) {
  const int items = op.batches.count * ceil_div(op.batches.size, kTiles * kTile);
  launch(validate, {std::min(op.blocks, items), launcher.models, 3 * Panel<kTiles>::kBytes},
         launcher.context, op);
}

}  // namespace evs::cuda::fused
