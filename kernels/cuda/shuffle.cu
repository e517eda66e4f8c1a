// The only file that includes Thrust, which takes long to compile.

#include "kernels/cuda/noise.cuh"

#include <thrust/execution_policy.h>
#include <thrust/sort.h>

namespace evs::cuda {
namespace {

/// The model is a key's high word, so one sort orders a whole cohort.
__global__ void __launch_bounds__(kThreads) draw_keys(Shuffle op, uint64_t* keys) {
  const int group = block_index() * kThreads + thread_index();
  const RandomKey key{op.seeds[model_index()], static_cast<uint64_t>(op.epoch), Site::kOrder};
  auto state = generator_at(key, group);
  const uint4 words = curand4(&state);
  const auto put = [&](int index, uint32_t word) {
    if (index >= op.count) return;
    const int64_t entry = int64_t{model_index()} * op.count + index;
    keys[entry] = static_cast<uint64_t>(model_index()) << 32U | word;
    op.order[entry] = index;
  };
  put(kQuad * group, words.x);
  put(kQuad * group + 1, words.y);
  put(kQuad * group + 2, words.z);
  put(kQuad * group + 3, words.w);
}

}  // namespace

void run(const Shuffle& op, Context& context) {
  const size_t entries = static_cast<size_t>(op.models) * op.count;
  const auto keys = context.scratch().borrow<uint64_t>(entries);
  launch(draw_keys, {ceil_div(op.count, kThreads * kQuad), op.models}, context, op, keys.get());
#ifdef __CUDACC__
  const auto policy = thrust::cuda::par_nosync(context.scratch()).on(context.stream());
  thrust::stable_sort_by_key(policy, keys.get(), keys.get() + entries, op.order);
#else
  simt::run_library(context.stream(), [&] {
    thrust::stable_sort_by_key(thrust::host, keys.get(), keys.get() + entries, op.order);
  });
#endif
}

}  // namespace evs::cuda
