#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <type_traits>
#include <vector>

#include "kernels/cuda/check.h"
#include "kernels/cuda/memory_pool.h"

namespace evs::cuda {

/// Held while capturing a graph, and around calls that may wait for the whole device (freeing
/// memory, making or destroying library handles), which would spoil another thread's capture.
std::unique_lock<std::recursive_mutex> lock_capture();

/// The lowest compute capability that the kernels were compiled for, such as 75.
int oldest_compiled_architecture();
/// The one whose code the current device runs, which may be older than the device itself.
cudaError_t running_architecture(int& architecture);

class Context;

/// Temporary device memory that is kept for reuse, so that an epoch's sort allocates only once.
/// It serves one stream, whose order makes reuse safe. It is also a Thrust allocator.
class Scratch {
 public:
  using value_type = char;

  explicit Scratch(const Context& context) : context_(context) {}
  char* allocate(std::ptrdiff_t bytes);
  void deallocate(const char* data, size_t /*bytes*/ = 0);

  template <class T>
  auto borrow(size_t count) {
    const auto give_back = [this](T* data) { deallocate(reinterpret_cast<char*>(data)); };
    auto* data = reinterpret_cast<T*>(allocate(static_cast<std::ptrdiff_t>(count * sizeof(T))));
    return std::unique_ptr<T, decltype(give_back)>(data, give_back);
  }

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::ptrdiff_t bytes;
    bool lent;
  };
  const Context& context_;
  std::vector<Block> blocks_;
};

template <auto kDestroy>
struct Destroyer {
  template <class T>
  void operator()(T* handle) const {
    const auto lock = lock_capture();
    kDestroy(handle);  // a destructor has nobody to report a failure to
  }
};

/// Owns a handle that is a pointer.
template <class Handle, auto kDestroy>
using Owner = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<kDestroy>>;

/// A stream with its own cuBLAS handle and workspace, which concurrent streams need in order to
/// give the same result every time.
class Context {
 public:
  explicit Context(int device);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  /// The current device belongs to the thread, and a context may move between threads.
  void activate() const { EVS_CHECK(cudaSetDevice(device_)); }
  [[nodiscard]] int device() const { return device_; }
  [[nodiscard]] int architecture() const { return architecture_; }
  /// Whether a kernel may start before the one ahead of it has ended. Graphs can hold such
  /// launches from CUDA 12.3.
  [[nodiscard]] bool offers_dependent_launch() const {
    return architecture_ >= 90 && CUDART_VERSION >= 12030;
  }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  [[nodiscard]] cublasHandle_t blas() const { return blas_.get(); }
  Scratch& scratch() { return scratch_; }
  /// A place to keep cuFFT's plan for that many fields of that size. Making or destroying one may
  /// wait for the whole device, and a sweep needs the same few for every run.
  std::shared_ptr<void>& fft_plan(int size, int count) { return fft_plans_[{size, count}]; }

  /// Uninitialised. It may outlive the context. Any other stream must be done with it when it is
  /// freed.
  [[nodiscard]] std::shared_ptr<void> allocate(size_t bytes) const;

 private:
  int device_;
  int architecture_ = 0;
  std::shared_ptr<MemoryPool> pool_;
  std::shared_ptr<std::remove_pointer_t<cudaStream_t>> stream_;
  std::shared_ptr<void> workspace_;
  Owner<cublasHandle_t, cublasDestroy> blas_;
  Scratch scratch_;
  std::map<std::pair<int, int>, std::shared_ptr<void>> fft_plans_;
};

}  // namespace evs::cuda
