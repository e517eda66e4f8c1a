// Linear map, batch norm, noise, activation and metabolic cost in one kernel. Between passes over
// the batch a thread rereads only what it wrote itself, so the passes need no barrier.

#include "kernels/cuda/noise.cuh"
#include "kernels/cuda/strip.cuh"

namespace evs::cuda {
namespace {

constexpr int kTileDepth = 64;
// The extra quad moves each row to other banks, so a warp can read one column of many rows at once.
constexpr int kTileQuads = kTileDepth / kQuad + 1;

/// Copies a tile of `m` to shared memory with coalesced reads, and zeros past its edges.
template <int kRows>
// NOLINTNEXTLINE(modernize-avoid-c-arrays)
__device__ void load_tile(float4 (&tile)[kRows][kTileQuads], const Matrix& m, int row0, int col0) {
  constexpr int kQuadsInRow = kTileDepth / kQuad;
  constexpr int kEach = ceil_div(kRows * kQuadsInRow, kThreads);
  // All of a thread's reads are on their way before it waits for the first.
  Quad values[kEach];  // NOLINT(modernize-avoid-c-arrays)
  for (int k = 0; k < kEach; ++k) {
    const int i = k * kThreads + thread_index();
    const int row = i / kQuadsInRow;
    if (row < kRows && row0 + row < m.rows)
      values[k] = load(m, row0 + row, col0 + i % kQuadsInRow * kQuad);
  }
  for (int k = 0; k < kEach; ++k) {
    const int i = k * kThreads + thread_index();
    if (i < kRows * kQuadsInRow) store(&tile[i / kQuadsInRow][i % kQuadsInRow].x, values[k]);
  }
}

/// sum += hidden residual', for this strip.
template <class S>
__device__ void add_product(const StageForward& op, const S& strip) {
  __shared__ float4 inputs[S::kLanes][kTileQuads];  // NOLINT(modernize-avoid-c-arrays)
  __shared__ float4 weights[S::kCols][kTileQuads];  // NOLINT(modernize-avoid-c-arrays)
  for (int row0 = 0; row0 < op.sum.rows; row0 += S::kLanes) {
    const int row = row0 + strip.lane;
    Quad total = row < op.sum.rows ? load(op.sum, row, strip.col) : Quad{};
    for (int depth = 0; depth < op.hidden.cols; depth += kTileDepth) {
      load_tile(inputs, op.hidden, row0, depth);
      load_tile(weights, op.residual, block_index() * S::kCols, depth);
      __syncthreads();  // the tiles are written
      for (int k = 0; k < kTileDepth / kQuad; ++k) {
        const Quad x = load(&inputs[strip.lane][k].x);
        total = make_quad([&](int i) {
          const Quad w = load(&weights[strip.quad * kQuad + i][k].x);
          return total[i] + x[0] * w[0] + x[1] * w[1] + x[2] * w[2] + x[3] * w[3];
        });
      }
      __syncthreads();  // and read, before the next ones replace them
    }
    if (row < op.sum.rows) store(op.sum, row, strip.col, total);
  }
}

struct Statistics {
  Quad mean;
  Quad variance;
};

template <class S>
__device__ Statistics measure_batch(const StageForward& op, const S& strip) {
  const auto count = static_cast<float>(op.sum.rows);
  Quad total;
  for (int row = strip.lane; row < op.sum.rows; row += S::kLanes) {
    total += load(op.sum, row, strip.col);
  }
  total = strip.sum(total);
  const Quad mean = make_quad([&](int i) { return total[i] / count; });
  Quad squares;
  for (int row = strip.lane; row < op.sum.rows; row += S::kLanes) {
    const Quad x = load(op.sum, row, strip.col);
    squares += make_quad([&](int i) { return (x[i] - mean[i]) * (x[i] - mean[i]); });
  }
  squares = strip.sum(squares);
  return {mean, make_quad([&](int i) { return squares[i] / count; })};
}

__device__ Statistics recall_statistics(const StageForward& op, int col) {
  return {load(op.running_mean, 0, col), load(op.running_variance, 0, col)};
}

__device__ void remember_statistics(const StageForward& op, int col, const Statistics& batch) {
  const Statistics past = recall_statistics(op, col);
  const auto mean = [&](int i) { return running_average(past.mean[i], batch.mean[i]); };
  const auto variance = [&](int i) {
    return running_variance(past.variance[i], batch.variance[i], op.sum.rows);
  };
  store(op.running_mean, 0, col, make_quad(mean));
  store(op.running_variance, 0, col, make_quad(variance));
}

template <class S, bool kWithProduct>
__global__ void __launch_bounds__(kThreads, 2) stage_forward(StageForward op) {
  const S strip;
  if constexpr (kWithProduct) add_product(op, strip);
  const Statistics stats =
      op.training ? measure_batch(op, strip) : recall_statistics(op, strip.col);
  const Quad inverse = make_quad([&](int i) { return inverse_deviation(stats.variance[i]); });
  const Quad gain = load(op.gain, 0, strip.col);
  const Quad shift = load(op.shift, 0, strip.col);
  const StageSettings s = op.settings[model_index()];
  const NoiseSource source(op.noise, op.sum.cols);

  Quad cost;
  for (int row = strip.lane; row < op.sum.rows; row += S::kLanes) {
    const Quad x = load(op.sum, row, strip.col);
    const Quad noise = source.at(row, strip.col);
    const Quad normalized = make_quad([&](int i) { return (x[i] - stats.mean[i]) * inverse[i]; });
    const Quad y = make_quad([&](int i) {
      const float drive = gain[i] * normalized[i] + shift[i] + s.noise * noise[i];
      return activate(drive, s.activation, s.slope);
    });
    store(op.sum, row, strip.col, normalized);
    store(op.output, row, strip.col, y);
    cost += make_quad([&](int i) { return metabolic_cost(y[i], s.beta); });
  }
  cost = strip.sum(cost);

  if (!strip.leads()) return;
  add_to(op.cost, strip.col, cost);
  store(op.inverse_deviation, 0, strip.col, inverse);
  if (op.training) remember_statistics(op, strip.col, stats);
}

/// The fused product saves a launch but is slower arithmetic than cuBLAS, so it suits work that is
/// bound by launches: one model's retina, and not its V1.
bool fuses_product(const StageForward& op) {
  constexpr int64_t kMostMultiplications = int64_t{256} * 128 * 128;
  if (op.product != StageProduct::kAuto) return op.product == StageProduct::kFused;
  return int64_t{op.sum.models} * op.sum.rows * op.sum.cols * op.hidden.cols <=
         kMostMultiplications;
}

template <bool kWithProduct>
void launch_stage(const StageForward& op, const Context& context) {
  launch_strips(stage_forward<NarrowStrip, kWithProduct>, stage_forward<WideStrip, kWithProduct>,
                op.sum, context, op);
}

}  // namespace

void run(const StageForward& op, Context& context) {
  const auto product = residual_product(op);
  if (product && fuses_product(op)) return launch_stage<true>(op, context);
  if (product) run(*product, context);
  launch_stage<false>(op, context);
}

}  // namespace evs::cuda
