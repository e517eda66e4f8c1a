#include "kernels/cuda/strip.cuh"

namespace evs::cuda {
namespace {

template <class S>
__global__ void __launch_bounds__(kThreads) stage_backward(StageBackward op) {
  const S strip;
  const StageSettings s = op.settings[model_index()];
  const float cost_scale = s.cost_weight * (1 / static_cast<float>(op.output.rows));
  const float share = op.row_share();

  Quad d_shift;
  Quad d_gain;
  for (int row = strip.lane; row < op.output.rows; row += S::kLanes) {
    const Quad d_y = load(op.d_output, row, strip.col);
    const Quad y = load(op.output, row, strip.col);
    const Quad normalized = load(op.normalized, row, strip.col);
    const Quad d =
        make_quad([&](int i) { return activation_gradient(d_y[i], y[i], s, cost_scale); });
    store(op.d_sum, row, strip.col, d);
    d_shift += d;
    d_gain += make_quad([&](int i) { return d[i] * normalized[i]; });
  }
  d_shift = strip.sum(d_shift);
  d_gain = strip.sum(d_gain);

  const Quad gain = load(op.gain, 0, strip.col);
  const Quad inverse = load(op.inverse_deviation, 0, strip.col);
  for (int row = strip.lane; row < op.output.rows; row += S::kLanes) {
    const Quad d = load(op.d_sum, row, strip.col);
    const Quad normalized = load(op.normalized, row, strip.col);
    const Quad d_sum = make_quad([&](int i) {
      return norm_gradient(d[i], normalized[i], gain[i] * inverse[i], share * d_shift[i],
                           share * d_gain[i]);
    });
    store(op.d_sum, row, strip.col, d_sum);
  }

  if (!strip.leads()) return;
  store(op.d_shift, 0, strip.col, d_shift);
  store(op.d_gain, 0, strip.col, s.learn_gain ? d_gain : Quad{});
}

}  // namespace

void run(const StageBackward& op, Context& context) {
  launch_strips(stage_backward<NarrowStrip>, stage_backward<WideStrip>, op.output, context, op);
}

}  // namespace evs::cuda
