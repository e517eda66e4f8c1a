#include "kernels/cuda/strip.cuh"

namespace evs::cuda {
namespace {

/// A block updates one chunk of one model's parameters.
__global__ void __launch_bounds__(kThreads) adam(Adam op) {
  const AdamSettings settings = op.settings[model_index()];
  const AdamStep usual = adam_step(settings, *op.step);
  Quad penalty;
  for (int offset = thread_index() * kQuad; offset < Adam::kChunk; offset += kThreads * kQuad) {
    const int col = block_index() * Adam::kChunk + offset;
    const AdamStep step = col < op.penalized ? for_weights(usual, settings, col >= op.decoder_from)
                                             : without_penalty(usual);
    const Quad gradient = load(op.gradients, 0, col);
    Quad weight = load(op.parameters, 0, col);
    Quad first = load(op.first_moment, 0, col);
    Quad second = load(op.second_moment, 0, col);
    for (int i = 0; i < kQuad; ++i) {
      penalty[i] += weight_penalty(weight[i], step);
      adam_update(weight[i], first[i], second[i], gradient[i], step);
    }
    store(op.parameters, 0, col, weight);
    store(op.first_moment, 0, col, first);
    store(op.second_moment, 0, col, second);
  }
  const Strip<1> block;
  penalty = block.sum(penalty);
  if (!block.leads()) return;
  op.penalty.row(model_index())[block_index()] += penalty[0] + penalty[1] + penalty[2] + penalty[3];
}

}  // namespace

void run(const Adam& op, Context& context) {
  launch(adam, {ceil_div(op.parameters.cols, Adam::kChunk), op.parameters.models}, context, op);
}

}  // namespace evs::cuda
