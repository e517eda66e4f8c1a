#include "kernels/cuda/memory_pool.h"

#include "kernels/cuda/context.h"

namespace evs::cuda {

std::shared_ptr<MemoryPool> MemoryPool::of(int device) {
  static std::map<int, std::weak_ptr<MemoryPool>> pools;
  const auto lock = lock_capture();
  auto pool = pools[device].lock();
  if (!pool) pools[device] = pool = std::make_shared<MemoryPool>(device);
  return pool;
}

MemoryPool::MemoryPool(int device) : device_(device) {
  size_t free = 0;
  size_t total = 0;
  EVS_CHECK(cudaSetDevice(device));
  EVS_CHECK(cudaMemGetInfo(&free, &total));
  most_idle_bytes_ = free / 16;  // within the tenth that a sweep leaves spare
}

void* MemoryPool::take(size_t bytes) {
  const auto lock = lock_capture();
  if (const auto block = idle_.extract(bytes)) {
    idle_bytes_ -= bytes;
    return block.mapped();
  }
  void* data = nullptr;
  cudaError_t status = cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    release_idle();
    status = cudaMalloc(&data, bytes);
    cudaGetLastError();  // or a library's next launch would report the failure again
  }
  if (status == cudaErrorMemoryAllocation) {
    throw std::runtime_error("GPU " + std::to_string(device_) + " is out of memory: it has no " +
                             std::to_string(bytes >> 20U) + " MiB to spare");
  }
  EVS_CHECK(status);
  return data;
}

void MemoryPool::give_back(void* data, size_t bytes) {
  const auto lock = lock_capture();
  idle_.emplace(bytes, data);
  idle_bytes_ += bytes;
  if (idle_bytes_ > most_idle_bytes_) release_idle();
}

void MemoryPool::release_idle() {
  const auto lock = lock_capture();
  for (const auto& [bytes, data] : idle_) cudaFree(data);
  idle_.clear();
  idle_bytes_ = 0;
}

}  // namespace evs::cuda
