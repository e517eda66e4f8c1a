// Kernels that do no useful work, whose times are the floors for those that do.

#include "kernels/cuda/instructions.cuh"
#include "kernels/cuda/quad.cuh"

namespace evs::cuda {
namespace {

constexpr int kQuadsEach = 8;  // a thread has this many reads on their way at once
constexpr int kBlockFloats = kThreads * kQuadsEach * kQuad;
constexpr size_t kMebibyte = size_t{1} << 20U;

__device__ float4 read_quad(const float* block, int index) {
  return __ldcg(reinterpret_cast<const float4*>(block) + index * kThreads + thread_index());
}

__global__ void __launch_bounds__(kThreads) copy_memory(float* to, const float* from) {
  const int64_t first = int64_t{block_index()} * kBlockFloats;
  float4 values[kQuadsEach];  // NOLINT(modernize-avoid-c-arrays)
  for (int i = 0; i < kQuadsEach; ++i) values[i] = read_quad(from + first, i);
  for (int i = 0; i < kQuadsEach; ++i)
    reinterpret_cast<float4*>(to + first)[i * kThreads + thread_index()] = values[i];
}

__global__ void __launch_bounds__(kThreads) read_memory(float* sums, const float* from, int count) {
  float sum = 0;
  for (int first = 0; first < count; first += kBlockFloats) {
    for (int i = 0; i < kQuadsEach; ++i) {
      const float4 q = read_quad(from + first, i);
      sum += q.x + q.y + q.z + q.w;
    }
  }
  sums[thread_index()] = sum;
}

__global__ void __launch_bounds__(kThreads) do_nothing() { wait_for_previous_kernel(); }

}  // namespace

void for_each_probe(Context& context, size_t bytes,
                    const std::function<void(const std::string&, const Op&)>& use) {
  const size_t half = std::min(bytes / 2, 512 * kMebibyte) / kMebibyte * kMebibyte;
  const auto memory = context.allocate(2 * half);
  EVS_CHECK(cudaMemsetAsync(memory.get(), 0, 2 * half, context.stream()));
  auto* to = static_cast<float*>(memory.get());
  const size_t floats = half / sizeof(float);
  const float* from = to + floats;
  const auto probe = [&](const std::string& name, size_t moved, std::function<void()> start) {
    use(name, Prepared{"probe", static_cast<double>(moved), std::move(start)});
  };

  for (size_t size = 4 * kMebibyte; size <= half; size *= 2) {
    const Grid grid{static_cast<int>(size / sizeof(float) / kBlockFloats), 1};
    probe("copying " + std::to_string(size / kMebibyte) + " MiB", 2 * size,
          [&] { launch(copy_memory, grid, context, to, from); });
  }
  probe("one block reading 1 MiB", kMebibyte, [&] {
    launch(read_memory, {1, 1}, context, to, from, static_cast<int>(kMebibyte / sizeof(float)));
  });
  probe("an empty kernel", 0, [&] { launch(do_nothing, {16, 1}, context); });
  if (!context.offers_dependent_launch()) return;
  probe("an empty kernel, with dependent launch", 0,
        [&] { launch(do_nothing, {.blocks = 16, .models = 1, .dependent = true}, context); });
}

}  // namespace evs::cuda
