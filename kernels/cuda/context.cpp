#include "kernels/cuda/context.h"

namespace evs::cuda {
namespace {

// NVIDIA's advice for Hopper. With a workspace of its own, cuBLAS adds no allocations to a graph.
constexpr size_t kWorkspaceBytes = size_t{32} << 20U;

}  // namespace

std::unique_lock<std::recursive_mutex> lock_capture() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

char* Scratch::allocate(std::ptrdiff_t bytes) {
  for (Block& block : blocks_) {
    if (block.lent || block.bytes != bytes) continue;
    block.lent = true;
    return static_cast<char*>(block.memory.get());
  }
  // A new size means new work, so the idle blocks of the last work can go.
  std::erase_if(blocks_, [](const Block& block) { return !block.lent; });
  blocks_.push_back({context_.allocate(bytes), bytes, true});
  return static_cast<char*>(blocks_.back().memory.get());
}

void Scratch::deallocate(const char* data, size_t /*bytes*/) {
  for (Block& block : blocks_) {
    if (block.memory.get() == data) block.lent = false;
  }
}

Context::Context(int device) : device_(device), pool_(MemoryPool::of(device)), scratch_(*this) {
  const auto lock = lock_capture();
  activate();
  // A sweep has a waiting thread for each stream, and they must leave the cores to its analysis.
  EVS_CHECK(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  EVS_CHECK(running_architecture(architecture_));
  cudaStream_t stream = nullptr;
  EVS_CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_.reset(stream, Destroyer<cudaStreamDestroy>{});
  workspace_ = allocate(kWorkspaceBytes);
  cublasHandle_t blas = nullptr;
  EVS_CHECK(cublasCreate(&blas));
  blas_.reset(blas);
  // In this order: setting the stream discards the workspace.
  EVS_CHECK(cublasSetStream(blas, stream));
  EVS_CHECK(cublasSetWorkspace(blas, workspace_.get(), kWorkspaceBytes));
}

std::shared_ptr<void> Context::allocate(size_t bytes) const {
  activate();
  const auto give_back = [bytes, pool = pool_, own = std::weak_ptr(stream_)](void* data) {
    const auto lock = lock_capture();  // a stream that is being captured cannot be waited for
    if (const auto stream = own.lock()) cudaStreamSynchronize(stream.get());
    pool->give_back(data, bytes);
  };
  return {pool_->take(bytes), give_back};
}

Context::~Context() {
  // The members are destroyed on their own device, and only once its work is done.
  cudaSetDevice(device_);
  cudaStreamSynchronize(stream());
}

}  // namespace evs::cuda
