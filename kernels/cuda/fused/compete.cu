// A block takes 16 rows through every step of a competition. Each warp keeps two columns of tiles
// in its registers: their lateral weights in FP16, and their potentials in FP32. Only the code goes
// through shared memory.

#include "kernels/cuda/fused/plan.h"
#include "kernels/cuda/fused/tile.cuh"

namespace evs::cuda::fused {
namespace {

constexpr int kTurns = kWidestInTiles / kWarps;

__device__ Values load_rows(const Matrix& m, int col) {
  return make_several<2>([&](int h) {
    const int row = lane_row(block_index(), h);
    return row < m.rows ? load(m, row, lane_col(col)) : Quad{};
  });
}

/// What a row's drive and threshold are multiplied by, so that FP16 holds its code whatever the
/// data's units. The code may then be 256 times the largest drive.
__device__ Several<float, 2> row_scales(const Matrix& drive) {
  constexpr float kScaledDrive = 256;
  constexpr float kLeastDrive = 1e-30F;
  Several<float, 2> largest{kLeastDrive, kLeastDrive};
  for (int col = 0; col < tiles_in(drive.cols); ++col) {
    const Values values = load_rows(drive, col);
    unrolled<2 * kQuad>([&](int i) {
      largest[i / kQuad] = fmaxf(largest[i / kQuad], fabsf(values[i / kQuad][i % kQuad]));
    });
  }
  return make_several<2>([&](int h) {
    const float pair = fmaxf(largest[h], __shfl_xor_sync(kAllLanes, largest[h], 1));
    return kScaledDrive / fmaxf(pair, __shfl_xor_sync(kAllLanes, pair, 2));
  });
}

/// One branch for all of the values.
__device__ Values code_of(const Values& potential, Rule rule, const Several<float, 2>& thresholds) {
  const auto by = [&](auto tag) {
    return make_values([&](int h, int i) {
      return apply_rule<decltype(tag)::kValue>(potential[h][i], 0, 0, {thresholds[h], INFINITY});
    });
  };
  if (rule == Rule::kSoftThreshold) return by(RuleTag<Rule::kSoftThreshold>());
  return rule == Rule::kRectify ? by(RuleTag<Rule::kRectify>())
                                : by(RuleTag<Rule::kHardThreshold>());
}

/// A warp for each tile.
__global__ void __launch_bounds__(kThreads) round_weights(Weights to, Matrix from) {
  const int tile = block_index() * kWarps + warp_index();
  if (tile >= to.rows * to.cols) return;
  const int row = tile / to.cols;
  const int col = tile % to.cols;
  write(to.at(model_index(), row, col), to_halves(load_weight_tile(from, row, col)));
}

__device__ Fragment tile_or_zeros(const Weights& weights, int row, int col) {
  return row < weights.rows && col < weights.cols ? read(weights.at(model_index(), row, col))
                                                  : Fragment{};
}

/// What a warp keeps of one column of tiles.
template <int kDepth>
struct Column {
  Several<Fragment, kDepth> lateral;
  Values drive;
  Values potential;
};

/// The code times the lateral weights of the warp's first kCount columns.
template <int kCount, int kDepth>
__device__ __forceinline__ auto inhibition(const Several<Column<kDepth>, kTurns>& columns,
                                           const HalfTile* code) {
  Several<Accumulator, kTurns> sums;
  unrolled<kDepth>([&](int k) {
    const Fragment a = load_shared(code[k]);
    unrolled<kCount>([&](int turn) { multiply_add(sums[turn], a, columns[turn].lateral[k]); });
  });
  return sums;
}

/// kDepth tiles hold all units. Those past the last have no weights and no drive, and stay at 0.
template <int kDepth>
__global__ void __launch_bounds__(kThreads, 1) compete(Competition op, Weights weights) {
  const int warp = shared_warp_index();
  const auto col = [&](int turn) { return warp + turn * kWarps; };
  const auto scales = row_scales(op.drive);
  const auto thresholds =
      make_several<2>([&](int h) { return scales[h] * op.threshold.of(model_index()); });
  auto columns = make_several<kTurns>([&](int turn) {
    const Values given = load_rows(op.drive, col(turn));
    const Values drive = make_values([&](int h, int i) { return scales[h] * given[h][i]; });
    return Column<kDepth>{
        make_several<kDepth>([&](int k) { return tile_or_zeros(weights, col(turn), k); }), drive,
        make_values([&](int h, int i) { return op.time_step * drive[h][i]; })};
  });
  auto* const buffers = static_cast<HalfTile*>(dynamic_shared_memory());

  for (int step = 1; step < op.steps; ++step) {
    HalfTile* code = buffers + step % 2 * kDepth;  // the other may still be read
    unrolled<kTurns>([&](int turn) {
      if (col(turn) >= kDepth) return;
      write(code[col(turn)], to_halves(code_of(columns[turn].potential, op.rule, thresholds)));
    });
    __syncthreads();  // the code is written
    const auto sums =
        col(1) < kDepth ? inhibition<kTurns>(columns, code) : inhibition<1>(columns, code);
    unrolled<kTurns>([&](int turn) {
      Column<kDepth>& c = columns[turn];
      const Values lateral = values_of(sums[turn]);
      c.potential = make_values([&](int h, int i) {
        const float input = c.drive[h][i] + lateral[h][i];
        return c.potential[h][i] + op.time_step * (input - c.potential[h][i]);
      });
    });
  }
  unrolled<kTurns>([&](int turn) {
    const Values own = code_of(columns[turn].potential, op.rule, thresholds);
    unrolled<2>([&](int h) {
      const int row = lane_row(block_index(), h);
      const Quad code = make_quad([&](int i) { return own[h][i] / scales[h]; });
      if (row < op.code.rows) store(op.code, row, lane_col(col(turn)), code);
    });
  });
}

/// The smallest instance that holds the units.
template <int kDepth = 4>
void launch_competition(const Competition& op, const Weights& weights, const Context& context) {
  if constexpr (kDepth < kWidestInTiles) {
    if (tiles_in(op.code.cols) > kDepth)
      return launch_competition<kDepth + 3>(op, weights, context);
  }
  launch(compete<kDepth>, {tiles_in(op.code.rows), op.code.models, 2 * kDepth * sizeof(HalfTile)},
         context, op, weights);
}

}  // namespace

Op prepare(const Competition& op, const Context& context) {
  const int models = op.code.models;
  Weights weights{nullptr, tiles_in(op.code.cols), tiles_in(op.code.cols)};
  const auto memory = context.allocate(static_cast<size_t>(models * weights.bytes_per_model()));
  weights.data = static_cast<WeightTile*>(memory.get());
  const double floats = op.code.cols * (2.0 * op.code.rows + op.code.cols);
  const double bytes = models * (floats * sizeof(float) + 2 * weights.bytes_per_model());
  return Prepared{"compete", bytes, [op, weights, memory, &context] {
                    launch(round_weights,
                           {ceil_div(weights.rows * weights.cols, kWarps), op.code.models}, context,
                           weights, op.lateral);
                    launch_competition(op, weights, context);
                  }};
}

}  // namespace evs::cuda::fused
