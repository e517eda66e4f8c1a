#include "kernels/cuda/fused/batch_norm.cuh"

namespace evs::cuda::fused {
namespace {

template <int kTiles>
__global__ void __launch_bounds__(kThreads, kResidentBlocks<kTiles>) decode(Decode op) {
  const DecoderTensors& decoder = op.decoder;
  const auto rows = own_rows<kTiles>(op.batches);
  const auto output = Panel<kTiles>::number(0);
  const auto d_estimate = Panel<kTiles>::number(1);
  const int64_t step = current_step(op.batches);
  const TileNoise<kTiles> noise(op.batches, step, op.stage.training_noise, op.stage.units, rows);
  Product<kTiles> product(decoder.weights);
  wait_for_previous_kernel();
  output_layer(op.stage, rows, noise, into(output, op.stage.output, rows));

  const Patches<kTiles> patches(op.batches, step, rows);
  const float loss_scale = op.batches.loss_scales[model_index()];
  const float scale =
      loss_scale * 2 * decoder.error_weights[model_index()] / static_cast<float>(rows.batch_rows);
  const auto put = into(d_estimate, decoder.d_estimate, rows);
  const auto keep_gradient = [&](int t, int col, const Values& error) {
    const Values d = make_values([&](int h, int i) { return scale * error[h][i]; });
    put(t, col, d);
    store_column_sums(decoder.d_bias, rows.tile(t), col, d);
  };
  __syncthreads();  // the output is written
  add_to_warp_total(decoder.error,
                    error_layer(decoder, product, output, patches, rows, keep_gradient));

  Product<kTiles, Direction::kBackward> back(decoder.weights);
  __syncthreads();  // the error's gradient is written
  output_gradient(op.stage, rows, op.batches.loss_scales,
                  [&](Sums<kTiles>& sums) { back.add_next_column(sums, d_estimate); });
}

}  // namespace

void run(const Decode& op, const Launcher& launcher) {
  launch_chain(decode<1>, decode<2>, decode<4>, op, launcher);
}

}  // namespace evs::cuda::fused
