#pragma once

#include <map>
#include <memory>

namespace evs::cuda {

/// Keeps a device's freed memory for the next request of the same size. cudaFree waits for the
/// whole device, and each cohort of a sweep frees dozens of tensors while others train.
class MemoryPool {
 public:
  /// The device's one pool. It lasts as long as any context or allocation on that device.
  static std::shared_ptr<MemoryPool> of(int device);

  explicit MemoryPool(int device);
  ~MemoryPool() { release_idle(); }
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;

  /// Uninitialised. The device must be the current one.
  void* take(size_t bytes);
  /// No work may still be using it.
  void give_back(void* data, size_t bytes);

 private:
  void release_idle();

  int device_;
  size_t most_idle_bytes_ = 0;
  size_t idle_bytes_ = 0;
  std::multimap<size_t, void*> idle_;  ///< guarded by lock_capture()
};

}  // namespace evs::cuda
