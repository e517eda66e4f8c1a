#include "kernels/cuda/fused/batch_norm.cuh"

namespace evs::cuda::fused {
namespace {

template <int kTiles>
using Back = Product<kTiles, Direction::kBackward>;

/// Back through the residual weights and the ReLU.
template <int kTiles, class Put>
__device__ __forceinline__ void hidden_gradient(const StageTensors& stage, const Rows<kTiles>& rows,
                                                Back<kTiles>& residual, const Panel<kTiles>& d_sum,
                                                const Put& put) {
  for_own_columns(stage.hidden.cols, [&](int col) {
    const auto read_hidden = early<kTiles>([&] { return rows.read_column(stage.hidden, col); });
    Sums<kTiles> sums;
    residual.add_next_column(sums, d_sum);
    const auto hidden = read_hidden();
    unrolled<kTiles>([&](int t) {
      const Values value = to_floats(hidden[t]);
      const Values d = values_of(sums[t]);
      const Values masked =
          make_values([&](int h, int i) { return value[h][i] > 0 ? d[h][i] : 0.0F; });
      put(t, col, masked);
      store_column_sums(stage.d_bias, rows.tile(t), col, masked);
    });
  });
}

/// Back through the hidden and skip weights, into the stage before.
template <int kTiles>
__device__ __forceinline__ void input_gradient(const Backward& op, const Rows<kTiles>& rows,
                                               const Panel<kTiles>& d_sum,
                                               const Panel<kTiles>& d_hidden) {
  Back<kTiles> skip(op.stage.skip_weights);
  Back<kTiles> hidden(op.stage.hidden_weights);
  __syncthreads();  // the hidden layer's gradient is written
  output_gradient(op.before, rows, op.batches.loss_scales, [&](Sums<kTiles>& sums) {
    skip.add_next_column(sums, d_sum);
    hidden.add_next_column(sums, d_hidden);
  });
}

// Before sm_90, the tallest block needs a few more registers than two at a time would leave it.
template <int kTiles>
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
constexpr int kResidentBackward = kTiles == 4 ? 1 : kResidentBlocks<kTiles>;
#else
constexpr int kResidentBackward = kResidentBlocks<kTiles>;
#endif

template <int kTiles>
__global__ void __launch_bounds__(kThreads, kResidentBackward<kTiles>) backward(Backward op) {
  const StageTensors& stage = op.stage;
  const auto rows = own_rows<kTiles>(op.batches);
  const auto d_sum = Panel<kTiles>::number(0);
  const auto d_hidden = Panel<kTiles>::number(1);
  const auto begin_residual = early<kTiles>([&] { return Back<kTiles>(stage.residual_weights); });
  wait_for_previous_kernel();

  sum_gradient(stage, rows, into(d_sum, stage.d_sum, rows));
  Back<kTiles> residual = begin_residual();
  __syncthreads();  // the sum's gradient is written
  hidden_gradient(stage, rows, residual, d_sum, into(d_hidden, stage.d_hidden, rows));
  if (!op.first) input_gradient(op, rows, d_sum, d_hidden);
  if (op.closes_batch && block_index() + model_index() + thread_index() == 0) ++*op.batches.step;
}

}  // namespace

void run(const Backward& op, const Launcher& launcher) {
  launch_chain(backward<1>, backward<2>, backward<4>, op, launcher);
}

}  // namespace evs::cuda::fused
