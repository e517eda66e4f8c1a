// Small kernels that stand between tiles and ordinary matrices.

#include "kernels/cuda/fused/tile.cuh"

namespace evs::cuda::fused {
namespace {

__global__ void __launch_bounds__(kThreads)
    copy_weights(const WeightBlock* blocks, BlockShape shape) {
  const WeightBlock& block = blocks[block_index()];
  for (int i = warp_index(); i < shape.rows * shape.cols; i += kWarps) {
    const int row = block.first_row + i / shape.cols;
    const int col = block.first_col + i % shape.cols;
    if (row >= block.copy.rows || col >= block.copy.cols) continue;
    write(block.copy.at(model_index(), row, col),
          to_halves(load_weight_tile(block.weights, row, col)));
  }
}

/// A block for each row of tiles.
__global__ void __launch_bounds__(kThreads)
    widen_rows(Matrix to, Halves from, const float* scales) {
  const float factor = scales != nullptr ? 1 / scales[model_index()] : 1;
  for (int col = warp_index(); col < from.cols; col += kWarps) {
    const Values values = to_floats(read(from.at(model_index(), block_index(), col)));
    unrolled<2>([&](int h) {
      const int row = lane_row(block_index(), h);
      if (row >= to.rows) return;
      store(to, row, lane_col(col), make_quad([&](int i) { return factor * values[h][i]; }));
    });
  }
}

__global__ void __launch_bounds__(kThreads)
    use_instructions(Matrix products, Matrix a, Matrix b, HalfTile* scratch) {
  auto* shared = static_cast<HalfTile*>(dynamic_shared_memory());
  const int warp = warp_index();
  if (warp == 0) {
    write(scratch[0], to_halves(load_weight_tile(a, 0, 0)));
    write(scratch[1], to_halves(load_weight_tile(b, 0, 0)));
  }
  __syncthreads();
  if (warp < 2) copy_tile(shared[warp], scratch[warp]);
  wait_for_copies();
  __syncthreads();
  if (warp >= 3) return;
  Accumulator c;
  if (warp == 0) multiply_add(c, load_shared(shared[0]), load_shared(shared[1]));
  if (warp == 1)
    multiply_add(c, load_shared_transposed(shared[0]), load_shared_transposed(shared[1]));
  if (warp == 2) multiply_add(c, read(shared[0]), transposed(read(shared[1])));
  const Values values = values_of(c);
  unrolled<2>([&](int h) { store(products, lane_weight_row(warp, h), lane_col(0), values[h]); });
}

}  // namespace

void load_weights(const Update& op, const Launcher& launcher) {
  launch(copy_weights, {op.weight_blocks, launcher.models}, launcher.context, op.weights,
         shape_of(launcher.fusion.update_tile));
}

void widen(const Matrix& to, const Halves& from, const float* scales, const Launcher& launcher) {
  launch(widen_rows, {tiles_in(to.rows), launcher.models}, launcher.context, to, from, scales);
}

void try_instructions(const Matrix& products, const Matrix& a, const Matrix& b, HalfTile* scratch,
                      const Launcher& launcher) {
  launch(use_instructions, {1, 1, 2 * sizeof(HalfTile)}, launcher.context, products, a, b, scratch);
}

}  // namespace evs::cuda::fused
