#include "kernels/cuda/staging.h"

#include <algorithm>
#include <cstring>

namespace evs::cuda {

class Staging::Arrival final : public Download {
 public:
  explicit Arrival(Buffer& buffer) : buffer_(buffer) { buffer_.lent = true; }
  ~Arrival() override { buffer_.lent = false; }
  Arrival(const Arrival&) = delete;
  Arrival& operator=(const Arrival&) = delete;

  const void* wait() override {
    EVS_CHECK(cudaEventSynchronize(buffer_.copied.get()));
    return buffer_.memory.get();
  }

 private:
  Buffer& buffer_;
};

Staging::~Staging() {
  cudaSetDevice(context_.device());
  cudaStreamSynchronize(context_.stream());  // copies may still be using the buffers
}

void Staging::upload(void* to, const void* from, size_t bytes) {
  const Buffer& buffer = idle_buffer(bytes);
  std::memcpy(buffer.memory.get(), from, bytes);
  EVS_CHECK(
      cudaMemcpyAsync(to, buffer.memory.get(), bytes, cudaMemcpyHostToDevice, context_.stream()));
  EVS_CHECK(cudaEventRecord(buffer.copied.get(), context_.stream()));
}

std::unique_ptr<Download> Staging::download(const void* from, size_t bytes) {
  Buffer& buffer = idle_buffer(bytes);
  EVS_CHECK(
      cudaMemcpyAsync(buffer.memory.get(), from, bytes, cudaMemcpyDeviceToHost, context_.stream()));
  EVS_CHECK(cudaEventRecord(buffer.copied.get(), context_.stream()));
  return std::make_unique<Arrival>(buffer);
}

Staging::Buffer& Staging::idle_buffer(size_t bytes) {
  constexpr size_t kPage = 4096;
  bytes = std::max(bytes, kPage);
  context_.activate();
  for (Buffer& buffer : buffers_) {
    // A small copy leaves the large buffers to the checkpoints that they were made for.
    if (buffer.lent || buffer.bytes < bytes || buffer.bytes > 4 * bytes) continue;
    const cudaError_t status = cudaEventQuery(buffer.copied.get());
    if (status == cudaErrorNotReady) continue;
    EVS_CHECK(status);
    return buffer;
  }
  const auto lock = lock_capture();
  void* memory = nullptr;
  EVS_CHECK(cudaHostAlloc(&memory, bytes, cudaHostAllocDefault));
  Buffer buffer{Owner<void*, cudaFreeHost>(memory), bytes, nullptr};
  cudaEvent_t event = nullptr;
  EVS_CHECK(cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming));
  buffer.copied.reset(event);
  return buffers_.emplace_back(std::move(buffer));
}

}  // namespace evs::cuda
