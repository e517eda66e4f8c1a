// Every weight's gradient, its penalty, Adam and the new FP16 copy. A gradient never leaves the
// registers of the warp that summed it.

#include <array>

#include "kernels/cuda/fused/adam_state.cuh"

namespace evs::cuda::fused {
namespace {

/// A block's warps stand in four rows of two, and each has kRows by kCols tiles of the matrix.
template <int kRows, int kCols>
struct WarpTiles {
  static constexpr int kCount = kRows * kCols;
  static constexpr int kBlockRows = 4 * kRows;
  static constexpr int kBlockCols = 2 * kCols;
  /// Tiles of the batch that are in shared memory at a time. sm_86 allows a block only 99 KiB.
  static constexpr int kDepth = kBlockRows + kBlockCols <= 12 ? 16 : 8;
  static constexpr int kBytes = kDepth * (kBlockRows + kBlockCols) * sizeof(HalfTile);

  int warp = shared_warp_index();

  [[nodiscard]] __device__ int row(int i) const { return warp / 2 * kRows + i; }
  [[nodiscard]] __device__ int col(int j) const { return warp % 2 * kCols + j; }
};

/// Some columns of one factor, for some tiles of the batch, in shared memory.
template <int kWidth>
struct Factor {
  HalfTile* tiles;
  int cols;  ///< fewer than kWidth at the matrix's edge

  __device__ void fetch(const Halves& from, int first_row, int rows, int first_col) const {
    for (int i = shared_warp_index(); i < rows * kWidth; i += kWarps) {
      if (i % kWidth >= cols) continue;
      copy_tile(tiles[i], from.at(model_index(), first_row + i / kWidth, first_col + i % kWidth));
    }
  }
  /// Past the edge it repeats the last column, whose products are then dropped.
  [[nodiscard]] __device__ Fragment transposed_tile(int row, int col) const {
    return load_shared_transposed(tiles[row * kWidth + min(col, cols - 1)]);
  }
};

/// d_output' input, over the whole batch.
template <int kRows, int kCols>
__device__ auto weight_gradient(const WeightBlock& block, int batch_tiles) {
  using Own = WarpTiles<kRows, kCols>;
  const Own own;
  auto* memory = static_cast<HalfTile*>(dynamic_shared_memory());
  const Factor<Own::kBlockRows> d{memory, min(Own::kBlockRows, block.copy.rows - block.first_row)};
  const Factor<Own::kBlockCols> x{memory + Own::kDepth * Own::kBlockRows,
                                  min(Own::kBlockCols, block.copy.cols - block.first_col)};
  Several<Accumulator, Own::kCount> sums;
  for (int first = 0; first < batch_tiles; first += Own::kDepth) {
    const int depth = min(Own::kDepth, batch_tiles - first);
    if (first > 0) __syncthreads();  // the last rows have been read
    d.fetch(block.d_output, first, depth, block.first_row);
    x.fetch(block.input, first, depth, block.first_col);
    wait_for_copies();
    __syncthreads();  // every warp's copies have arrived
    if (own.row(0) >= d.cols || own.col(0) >= x.cols) continue;
#ifdef __CUDACC__
#pragma unroll 1
#endif
    for (int k = 0; k < depth; ++k) {
      const auto b = make_several<kCols>([&](int j) { return x.transposed_tile(k, own.col(j)); });
      unrolled<kRows>([&](int i) {
        const Fragment a = d.transposed_tile(k, own.row(i));
        unrolled<kCols>([&](int j) { multiply_add(sums[i * kCols + j], a, b[j]); });
      });
    }
  }
  return sums;
}

template <int kRows, int kCols, AdamStorage kStorage>
__device__ void update_weights(const Update& op, const WeightBlock& block) {
  using Own = WarpTiles<kRows, kCols>;
  const Own own;
  const auto row = [&](int tile) { return block.first_row + own.row(tile / kCols); };
  const auto col = [&](int tile) { return block.first_col + own.col(tile % kCols); };
  const auto fetch = [&](int tile) {
    return load_adam_tile<kStorage>(op, block, row(tile), col(tile));
  };
  // Only the last step's update wrote this state, so it can be on its way from the start.
  constexpr int kAhead = kStorage == AdamStorage::kHalfMoments ? 1 : 2;
  auto ahead = make_several<kAhead>(fetch);
  wait_for_previous_kernel();
  const auto sums = weight_gradient<kRows, kCols>(block, tiles_in(op.batches.size));

  const AdamSettings settings = op.adam.settings[model_index()];
  const bool decodes = block.weights.data - op.adam.parameters.data >= op.adam.decoder_from;
  const AdamStep step = for_weights(adam_step(settings, *op.adam.step), settings, decodes);
  const float unscale = 1 / op.batches.loss_scales[model_index()];
  float penalty = 0;
  unrolled<Own::kCount>([&](int tile) {
    AdamTile& state = ahead[tile % kAhead];
    if (row(tile) < block.copy.rows && col(tile) < block.copy.cols) {
      const Values gradient = values_of(sums[tile]);
      penalty += sum_of(state.weight, [&](float weight) { return weight_penalty(weight, step); });
      unrolled<2 * kQuad>([&](int element) {
        const int h = element / kQuad;
        const int i = element % kQuad;
        adam_update(state.weight[h][i], state.first[h][i], state.second[h][i],
                    unscale * gradient[h][i], step);
      });
      store_adam_tile<kStorage>(op, block, row(tile), col(tile), state);
    }
    if (tile + kAhead < Own::kCount) state = fetch(tile + kAhead);
  });
  add_to_warp_total(op.adam.penalty, penalty);
}

/// A thread for each element.
__device__ void update_vector(const Update& op, const VectorBlock& block) {
  static_assert(kWidestFused <= kThreads);
  wait_for_previous_kernel();
  const int col = thread_index();
  if (col >= block.vector.cols) return;
  float gradient = 0;
  for (int tile = 0; tile < tiles_in(op.batches.size); ++tile)
    gradient += block.gradient.row(model_index(), tile)[col];
  if (block.gain_of != nullptr && !block.gain_of[model_index()].learn_gain) gradient = 0;
  float* weight = block.vector.row(model_index()) + col;
  adam_update(*weight, *in_slab(op.adam.first_moment, op.adam, weight),
              *in_slab(op.adam.second_moment, op.adam, weight),
              gradient / op.batches.loss_scales[model_index()],
              without_penalty(adam_step(op.adam.settings[model_index()], *op.adam.step)));
}

template <int kRows, int kCols, AdamStorage kStorage>
__global__ void __launch_bounds__(kThreads, kCols <= 2 ? 2 : 1) update(Update op) {
  if (block_index() >= op.weight_blocks)
    return update_vector(op, op.vectors[block_index() - op.weight_blocks]);
  const WeightBlock block = op.weights[block_index()];
  update_weights<kRows, kCols, kStorage>(op, block);
}

template <UpdateTile kShape>
void launch_update(const Update& op, const Launcher& launcher) {
  constexpr int kRows = shape_of(kShape).rows / 4;
  constexpr int kCols = shape_of(kShape).cols / 2;
  const Grid grid{op.weight_blocks + op.vector_blocks, launcher.models,
                  WarpTiles<kRows, kCols>::kBytes, launcher.fusion.dependent_launch};
  constexpr std::array kKernels{update<kRows, kCols, AdamStorage::kPlain>,
                                update<kRows, kCols, AdamStorage::kStreaming>,
                                update<kRows, kCols, AdamStorage::kHalfMoments>};
  launch(kKernels.at(static_cast<size_t>(launcher.fusion.storage)), grid, launcher.context, op);
}

}  // namespace

void run(const Update& op, const Launcher& launcher) {
  switch (launcher.fusion.update_tile) {
    case UpdateTile::k64x64:
      return launch_update<UpdateTile::k64x64>(op, launcher);
    case UpdateTile::k128x64:
      return launch_update<UpdateTile::k128x64>(op, launcher);
    case UpdateTile::k128x128:
      return launch_update<UpdateTile::k128x128>(op, launcher);
  }
}

}  // namespace evs::cuda::fused
