#pragma once

// The layers that chains are made of.

#include "kernels/cuda/fused/chain.cuh"

namespace evs::cuda::fused {

/// The patches in a block's rows of one batch.
template <int kTiles>
class Patches {
 public:
  __device__ Patches(const Batches& batches, int64_t step, const Rows<kTiles>& rows)
      : patches_(batches.patches) {
    const int first = static_cast<int>(step % batches.count) * batches.size;
    unrolled<2 * kTiles>([&](int i) {
      const int position = first + lane_row(rows.tile(i / 2), i % 2);
      indices_[i] = rows.has(i / 2, i % 2) ? position : kNone;
      if (indices_[i] != kNone && batches.order != nullptr)
        indices_[i] = batches.order[int64_t{model_index()} * patches_.rows + position];
    });
  }

  [[nodiscard]] __device__ Several<Values, kTiles> read_column(int col) const {
    return make_several<kTiles>([&](int t) {
      return make_several<2>([&](int h) {
        const int index = indices_[2 * t + h];
        const bool inside = index != kNone && lane_col(col) < patches_.cols;
        return inside ? load(patches_.row(0, index) + lane_col(col)) : Quad{};
      });
    });
  }

 private:
  static constexpr int kNone = -1;

  Matrix patches_;
  Several<int, 2 * kTiles> indices_;
};

/// The patches, with noise added.
template <int kTiles, class Put>
__device__ __forceinline__ void input_layer(const Batches& batches, int64_t step,
                                            const Rows<kTiles>& rows,
                                            const TileNoise<kTiles>& noise, const Put& put) {
  const Patches<kTiles> patches(batches, step, rows);
  const int pixels = batches.patches.cols;
  const float level = batches.input_noise[model_index()];
  for_own_columns(tiles_in(pixels), [&](int col) {
    const auto clean = patches.read_column(col);
    unrolled<kTiles>([&](int t) {
      const Values z = noise.at(t, col);
      const Values x = make_values([&](int h, int i) { return clean[t][h][i] + level * z[h][i]; });
      put(t, col, rows.trimmed(t, col, pixels, x));
    });
  });
}

template <int kTiles, class Put>
__device__ __forceinline__ void hidden_layer(const StageTensors& stage, Product<kTiles>& product,
                                             const Panel<kTiles>& input, const Put& put) {
  for_own_columns(stage.hidden.cols, [&](int col) {
    const Quad bias = load(stage.bias, 0, lane_col(col));
    Sums<kTiles> sums;
    product.add_next_column(sums, input);
    unrolled<kTiles>([&](int t) {
      const Values x = values_of(sums[t]);
      put(t, col, make_values([&](int h, int i) { return relu(x[h][i] + bias[i]); }));
    });
  });
}

/// Adds the skip path to the residual one, and calls use(col, sums) for each column. It begins
/// with the barrier that the hidden layer needs, so that weights are on their way meanwhile.
template <int kTiles, class Use>
__device__ __forceinline__ void sum_layer(const StageTensors& stage, const Panel<kTiles>& input,
                                          const Panel<kTiles>& hidden, const Use& use) {
  Product<kTiles> skip(stage.skip_weights);
  Product<kTiles> residual(stage.residual_weights);
  __syncthreads();  // the hidden layer is written
  for_own_columns(tiles_in(stage.units), [&](int col) {
    Sums<kTiles> sums;
    skip.add_next_column(sums, input);
    residual.add_next_column(sums, hidden);
    use(col, make_several<kTiles>([&](int t) { return values_of(sums[t]); }));
  });
}

/// What batch norm knows of a lane's columns.
struct Norm {
  Quad mean;
  Quad inverse_deviation;

  [[nodiscard]] __device__ Values apply(const Values& x) const {
    return make_values([&](int h, int i) { return (x[h][i] - mean[i]) * inverse_deviation[i]; });
  }
};

__device__ inline Norm make_norm(const Quad& mean, const Quad& variance) {
  return {mean, make_quad([&](int i) { return inverse_deviation(variance[i]); })};
}

/// The values element(h, i, settings), with one branch on the activation for all of them.
template <class Element>
__device__ __forceinline__ Values by_activation(StageSettings s, const Element& element) {
  const auto by = [&](Activation known) {
    s.activation = known;
    return make_values([&](int h, int i) { return element(h, i, s); });
  };
  if (s.activation == Activation::kSoftplus) return by(Activation::kSoftplus);
  return s.activation == Activation::kSigmoid ? by(Activation::kSigmoid)
                                              : by(Activation::kLeakyRelu);
}

__device__ inline Values activate_all(const Values& drive, const StageSettings& settings) {
  return by_activation(settings, [&](int h, int i, const StageSettings& s) {
    return activate(drive[h][i], s.activation, s.slope);
  });
}

/// Batch norm, noise and activation for one column of tiles. Returns the lane's metabolic cost.
template <int kTiles, class Put>
__device__ __forceinline__ float activate_column(const StageTensors& stage,
                                                 const Rows<kTiles>& rows, int col,
                                                 const Several<Values, kTiles>& sums,
                                                 const Norm& norm, const TileNoise<kTiles>& noise,
                                                 const Put& put) {
  const StageSettings s = stage.settings[model_index()];
  const Quad gain = load(stage.gain, 0, lane_col(col));
  const Quad shift = load(stage.shift, 0, lane_col(col));
  float cost = 0;
  unrolled<kTiles>([&](int t) {
    const Values normalized = norm.apply(sums[t]);
    const Values z = noise.at(t, col);
    const Values drive = make_values(
        [&](int h, int i) { return gain[i] * normalized[h][i] + shift[i] + s.noise * z[h][i]; });
    const Values y = rows.trimmed(t, col, stage.units, activate_all(drive, s));
    cost += sum_of(y, [&](float value) { return metabolic_cost(value, s.beta); });
    put(t, col, y);
  });
  return cost;
}

/// Calls use(t, col, error) for each tile of the decoded patches. Returns the lane's squared error.
template <int kTiles, class Use>
__device__ __forceinline__ float error_layer(const DecoderTensors& decoder,
                                             Product<kTiles>& product, const Panel<kTiles>& input,
                                             const Patches<kTiles>& patches,
                                             const Rows<kTiles>& rows, const Use& use) {
  float squares = 0;
  for_own_columns(decoder.weights.rows, [&](int col) {
    const Quad bias = load(decoder.bias, 0, lane_col(col));
    const auto read_target = early<kTiles>([&] { return patches.read_column(col); });
    Sums<kTiles> sums;
    product.add_next_column(sums, input);
    const auto target = read_target();
    unrolled<kTiles>([&](int t) {
      const Values x = values_of(sums[t]);
      const Values error = rows.trimmed(
          t, make_values([&](int h, int i) { return x[h][i] + bias[i] - target[t][h][i]; }));
      squares += sum_of(error, [](float value) { return value * value; });
      use(t, col, error);
    });
  });
  return squares;
}

}  // namespace evs::cuda::fused
