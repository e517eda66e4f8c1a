#pragma once

// The two sides of each of a step's cuts. One kernel ends by leaving sums over its tiles, and the
// next begins by merging them, in every block and in a fixed order.

#include "kernels/cuda/fused/layers.cuh"

namespace evs::cuda::fused {

__device__ inline float rows_in_tile(int tile, int batch_rows) {
  return static_cast<float>(min(kTile, batch_rows - tile * kTile));
}

/// Calls body(tile) for this lane's share of the batch's tiles. Follow it with sum_over_lanes.
template <class Body>
__device__ __forceinline__ void for_own_tiles(int batch_rows, const Body& body) {
#ifdef __CUDACC__
#pragma unroll 2
#endif
  for (int tile = lane_index() / 4; tile < tiles_in(batch_rows); tile += 8) body(tile);
}

/// Stores a column of the stage's sums, with the mean and the spread of each tile.
template <int kTiles>
__device__ __forceinline__ void store_sums(const StageTensors& stage, const Rows<kTiles>& rows,
                                           int col, const Several<Values, kTiles>& sums) {
  unrolled<kTiles>([&](int t) {
    const int tile = rows.tile(t);
    write(stage.sum.at(model_index(), tile, col), sums[t]);
    const float share = 1 / fmaxf(rows_in_tile(tile, rows.batch_rows), 1);
    const Quad total = sum_over_lanes(add_halves(rows.trimmed(t, sums[t])));
    const Quad mean = make_quad([&](int i) { return total[i] * share; });
    if (lane_index() < 4) store(stage.tile_means, tile, lane_col(col), mean);
    const Values squares = make_values(
        [&](int h, int i) { return (sums[t][h][i] - mean[i]) * (sums[t][h][i] - mean[i]); });
    store_column_sums(stage.tile_squares, tile, col, rows.trimmed(t, squares));
  });
}

struct Statistics {
  Quad mean;
  Quad variance;
};

/// Offsets are taken from the first tile's mean, which is close to the batch's, so that one pass
/// loses nothing to cancellation.
__device__ inline Statistics merge_statistics(const StageTensors& stage, int batch_rows, int col) {
  const Quad origin = load(stage.tile_means, 0, lane_col(col));
  Quad offsets;
  Quad squares;
  for_own_tiles(batch_rows, [&](int tile) {
    const float count = rows_in_tile(tile, batch_rows);
    const Quad mean = load(stage.tile_means, tile, lane_col(col));
    const Quad within = load(stage.tile_squares, tile, lane_col(col));
    const Quad offset = make_quad([&](int i) { return mean[i] - origin[i]; });
    offsets += make_quad([&](int i) { return count * offset[i]; });
    squares += make_quad([&](int i) { return within[i] + count * offset[i] * offset[i]; });
  });
  offsets = sum_over_lanes(offsets);
  squares = sum_over_lanes(squares);
  const float share = 1 / static_cast<float>(batch_rows);
  return {make_quad([&](int i) { return origin[i] + share * offsets[i]; }),
          make_quad([&](int i) { return share * (squares[i] - share * offsets[i] * offsets[i]); })};
}

__device__ inline void remember_statistics(const StageTensors& stage, int batch_rows, int col,
                                           const Statistics& batch) {
  const Quad mean = load(stage.running_mean, 0, lane_col(col));
  const Quad variance = load(stage.running_variance, 0, lane_col(col));
  store(stage.running_mean, 0, lane_col(col),
        make_quad([&](int i) { return running_average(mean[i], batch.mean[i]); }));
  store(stage.running_variance, 0, lane_col(col), make_quad([&](int i) {
          return running_variance(variance[i], batch.variance[i], batch_rows);
        }));
}

/// From the sums that the previous kernel stored to the stage's output.
template <int kTiles, class Put>
__device__ __forceinline__ void output_layer(const StageTensors& stage, const Rows<kTiles>& rows,
                                             const TileNoise<kTiles>& noise, const Put& put) {
  float cost = 0;
  for_own_columns(tiles_in(stage.units), [&](int col) {
    const auto sums = rows.read_column(stage.sum, col);
    const Statistics batch = merge_statistics(stage, rows.batch_rows, col);
    const Norm norm = make_norm(batch.mean, batch.variance);
    cost += activate_column(stage, rows, col, sums, norm, noise, put);
    if (lane_index() >= 4) return;
    store(stage.mean, block_index(), lane_col(col), norm.mean);
    store(stage.inverse_deviation, block_index(), lane_col(col), norm.inverse_deviation);
    if (block_index() == 0) remember_statistics(stage, rows.batch_rows, col, batch);
  });
  add_to_warp_total(stage.cost, cost);
}

/// What output_layer used in this block, a barrier or a kernel ago.
__device__ inline Norm recall_norm(const StageTensors& stage, int col) {
  return {load(stage.mean, block_index(), lane_col(col)),
          load(stage.inverse_deviation, block_index(), lane_col(col))};
}

/// From the gradient at the stage's output, which add_column(sums) supplies for one of the warp's
/// columns after another, back to batch norm's output. It adds the metabolic cost's own gradient.
template <int kTiles, class AddColumn>
__device__ __forceinline__ void output_gradient(const StageTensors& stage, const Rows<kTiles>& rows,
                                                const float* loss_scales,
                                                const AddColumn& add_column) {
  for_own_columns(tiles_in(stage.units), [&](int col) {
    const auto read_outputs = early<kTiles>([&] { return rows.read_column(stage.output, col); });
    const auto read_sums = early<kTiles>([&] { return rows.read_column(stage.sum, col); });
    const auto read_norm = early<kTiles>([&] { return recall_norm(stage, col); });
    Sums<kTiles> d_outputs;
    add_column(d_outputs);
    const auto outputs = read_outputs();
    const auto sums = read_sums();
    const Norm norm = read_norm();
    const StageSettings s = stage.settings[model_index()];
    const float cost_scale =
        loss_scales[model_index()] * s.cost_weight / static_cast<float>(rows.batch_rows);
    unrolled<kTiles>([&](int t) {
      const Values d_y = values_of(d_outputs[t]);
      const Values y = to_floats(outputs[t]);
      const auto gradient = [&](int h, int i, const StageSettings& known) {
        return activation_gradient(d_y[h][i], y[h][i], known, cost_scale);
      };
      const Values d = rows.trimmed(t, col, stage.units, by_activation(s, gradient));
      const Values normalized = norm.apply(sums[t]);
      write(stage.d_drive.at(model_index(), rows.tile(t), col), d);
      store_column_sums(stage.d_shift, rows.tile(t), col, d);
      store_column_sums(stage.d_gain, rows.tile(t), col,
                        make_values([&](int h, int i) { return d[h][i] * normalized[h][i]; }));
    });
  });
}

/// From the gradient that the previous kernel stored to that of the stage's sums.
template <int kTiles, class Put>
__device__ __forceinline__ void sum_gradient(const StageTensors& stage, const Rows<kTiles>& rows,
                                             const Put& put) {
  const float share = 1 / static_cast<float>(rows.batch_rows);
  for_own_columns(tiles_in(stage.units), [&](int col) {
    const auto d = rows.read_column(stage.d_drive, col);
    const auto sums = rows.read_column(stage.sum, col);
    const Norm norm = recall_norm(stage, col);
    const Quad gain = load(stage.gain, 0, lane_col(col));
    Quad d_shift;
    Quad d_gain;
    for_own_tiles(rows.batch_rows, [&](int tile) {
      d_shift += load(stage.d_shift, tile, lane_col(col));
      d_gain += load(stage.d_gain, tile, lane_col(col));
    });
    d_shift = sum_over_lanes(d_shift);
    d_gain = sum_over_lanes(d_gain);
    unrolled<kTiles>([&](int t) {
      const Values normalized = norm.apply(sums[t]);
      put(t, col, rows.trimmed(t, make_values([&](int h, int i) {
                                 return norm_gradient(d[t][h][i], normalized[h][i],
                                                      gain[i] * norm.inverse_deviation[i],
                                                      share * d_shift[i], share * d_gain[i]);
                               })));
    });
  });
}

}  // namespace evs::cuda::fused
