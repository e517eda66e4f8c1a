#include "kernels/cuda/strip.cuh"

namespace evs::cuda {
namespace {

template <class S>
__global__ void __launch_bounds__(kThreads) squared_error(SquaredError op) {
  const S strip;
  const float scale = 2 * op.weights[model_index()] / static_cast<float>(op.target.rows);
  const Quad bias = load(op.bias, 0, strip.col);

  Quad d_bias;
  Quad squares;
  for (int row = strip.lane; row < op.target.rows; row += S::kLanes) {
    const Quad estimate = load(op.estimate, row, strip.col);
    const Quad target = load(op.target, row, strip.col);
    const Quad error = make_quad([&](int i) { return estimate[i] + bias[i] - target[i]; });
    const Quad d = make_quad([&](int i) { return scale * error[i]; });
    store(op.estimate, row, strip.col, d);
    d_bias += d;
    squares += make_quad([&](int i) { return error[i] * error[i]; });
  }
  d_bias = strip.sum(d_bias);
  squares = strip.sum(squares);

  if (!strip.leads()) return;
  store(op.d_bias, 0, strip.col, d_bias);
  add_to(op.error, strip.col, squares);
  if (strip.col == 0 && model_index() == 0) ++*op.step;
}

}  // namespace

void run(const SquaredError& op, Context& context) {
  launch_strips(squared_error<NarrowStrip>, squared_error<WideStrip>, op.target, context, op);
}

}  // namespace evs::cuda
