// Operations in which the elements of a row compete. A warp takes a row.

#include "kernels/cuda/quad.cuh"

namespace evs::cuda {
namespace {

constexpr int kWarpCols = kWarp * kQuad;

__device__ int warp_row() { return block_index() * kWarps + thread_index() / kWarp; }
__device__ int first_col() { return thread_index() % kWarp * kQuad; }

template <class Combine>
__device__ float over_warp(float value, const Combine& combine) {
  for (int distance = 1; distance < kWarp; distance *= 2) {
    value = combine(value, __shfl_xor_sync(kAllLanes, value, distance));
  }
  return value;
}

__global__ void __launch_bounds__(kThreads) normalize_rows(NormalizeRows op) {
  const int row = warp_row();
  if (row >= op.values.rows) return;  // the whole warp
  float squares = 0;
  for (int col = first_col(); col < op.values.cols; col += kWarpCols) {
    const Quad x = load(op.values, row, col);
    squares += x[0] * x[0] + x[1] * x[1] + x[2] * x[2] + x[3] * x[3];
  }
  const float factor = op.factor(over_warp(squares, [](float a, float b) { return a + b; }));
  for (int col = first_col(); col < op.values.cols; col += kWarpCols) {
    const Quad x = load(op.values, row, col);
    store(op.values, row, col, make_quad([&](int i) { return x[i] * factor; }));
  }
}

__global__ void __launch_bounds__(kThreads) pick_winners(PickWinners op) {
  const int row = warp_row();
  if (row >= op.values.rows) return;  // the whole warp
  float best = -INFINITY;
  int place = 0;
  for (int col = first_col(); col < op.values.cols; col += kWarpCols) {
    const Quad x = load(op.values, row, col);
    for (int i = 0; i < kQuad; ++i) {
      const bool better = col + i < op.values.cols && x[i] > best;
      best = better ? x[i] : best;
      place = better ? col + i : place;
    }
  }
  const float highest = over_warp(best, [](float a, float b) { return fmaxf(a, b); });
  // A float holds every column's index exactly.
  const auto winner =
      static_cast<int>(over_warp(best == highest ? static_cast<float>(place) : INFINITY,
                                 [](float a, float b) { return fminf(a, b); }));
  for (int col = first_col(); col < op.values.cols; col += kWarpCols) {
    store(op.values, row, col, make_quad([&](int i) { return col + i == winner ? 1.0F : 0.0F; }));
  }
}

Grid one_warp_a_row(const Matrix& m) { return {ceil_div(m.rows, kWarps), m.models}; }

}  // namespace

void run(const NormalizeRows& op, Context& context) {
  launch(normalize_rows, one_warp_a_row(op.values), context, op);
}

void run(const PickWinners& op, Context& context) {
  launch(pick_winners, one_warp_a_row(op.values), context, op);
}

}  // namespace evs::cuda
