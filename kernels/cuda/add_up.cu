#include "kernels/cuda/strip.cuh"

namespace evs::cuda {
namespace {

template <class S>
__global__ void __launch_bounds__(kThreads) add_up(AddUp op) {
  const S strip;
  Quad total;
  for (int row = strip.lane; row < op.values.rows; row += S::kLanes)
    total += load(op.values, row, strip.col);
  total = strip.sum(total);
  if (strip.leads()) add_to(op.totals, strip.col, total);
}

}  // namespace

void run(const AddUp& op, Context& context) {
  launch_strips(add_up<NarrowStrip>, add_up<WideStrip>, op.values, context, op);
}

}  // namespace evs::cuda
