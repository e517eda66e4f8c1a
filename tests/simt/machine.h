#pragma once

// What the stand-ins for the runtime, cuBLAS and cuFFT share. They are stricter than the real
// libraries: a misuse throws, with its reason.

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>
#include <string>

#include "tests/simt/control.h"

namespace simt {

void require(bool condition, const std::string& problem);

/// The emulator does one thing at a time, whatever the number of host threads.
std::unique_lock<std::recursive_mutex> lock_machine();
Counts& totals();

struct DeviceKind {
  int architecture = 90;
  size_t memory = size_t{2} << 30U;
  bool busy = false;
};
int current_device();
const DeviceKind& current_kind();
bool reverse_order();

/// The bytes must lie within one allocation on the current device.
void require_device_memory(const void* data, size_t bytes, const std::string& what);
bool is_device_memory(const void* data);
bool is_pinned(const void* data, size_t bytes);
void require_not_capturing(const std::string& what);

/// Device memory can be touched only while one of these exists. Host code that follows a device
/// pointer crashes, as it would on a real machine.
class DeviceAccess {
 public:
  DeviceAccess();
  ~DeviceAccess();
  DeviceAccess(const DeviceAccess&) = delete;
  DeviceAccess& operator=(const DeviceAccess&) = delete;

 private:
  std::unique_lock<std::recursive_mutex> lock_ = lock_machine();
};

/// Runs a kernel's or a library's work now, or stores it if the stream is being captured. Its
/// arguments are thereby frozen, as in a real graph. In a graph, `head_start` runs before the work
/// that is ahead of it.
void enqueue_launch(cudaStream_t stream, std::function<void()> work,
                    std::function<void()> head_start = {});

/// A launch must have asked for more than 48 KiB.
void require_shared_memory(const void* kernel, size_t bytes);

}  // namespace simt
