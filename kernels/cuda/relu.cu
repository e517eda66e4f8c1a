#include "kernels/cuda/strip.cuh"

namespace evs::cuda {
namespace {

__global__ void __launch_bounds__(kThreads) bias_relu(BiasRelu op) {
  const auto [row, col] = place_in(op.values);
  if (row >= op.values.rows) return;
  const Quad x = load(op.values, row, col);
  const Quad bias = load(op.bias, 0, col);
  store(op.values, row, col, make_quad([&](int i) { return relu(x[i] + bias[i]); }));
}

template <class S>
__global__ void __launch_bounds__(kThreads) relu_backward(ReluBackward op) {
  const S strip;
  Quad d_bias;
  for (int row = strip.lane; row < op.values.rows; row += S::kLanes) {
    const Quad value = load(op.values, row, strip.col);
    const Quad d = load(op.d_values, row, strip.col);
    const Quad masked = make_quad([&](int i) { return value[i] > 0 ? d[i] : 0.0F; });
    store(op.d_values, row, strip.col, masked);
    d_bias += masked;
  }
  d_bias = strip.sum(d_bias);
  if (strip.leads()) store(op.d_bias, 0, strip.col, d_bias);
}

}  // namespace

void run(const BiasRelu& op, Context& context) {
  launch(bias_relu, one_thread_a_quad(op.values), context, op);
}

void run(const ReluBackward& op, Context& context) {
  launch_strips(relu_backward<NarrowStrip>, relu_backward<WideStrip>, op.values, context, op);
}

}  // namespace evs::cuda
