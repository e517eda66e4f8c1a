#include "kernels/cuda/launch.cuh"

namespace evs::cuda {
namespace {

__global__ void __launch_bounds__(kThreads) next_step(NextStep op) {
  if (thread_index() == 0) ++*op.step;
}

}  // namespace

void run(const NextStep& op, Context& context) { launch(next_step, {1, 1}, context, op); }

}  // namespace evs::cuda
