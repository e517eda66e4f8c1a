#pragma once

// What the stand-ins for the runtime, cuBLAS and cuFFT share. They are stricter than the real
// libraries: a misuse throws, with its reason.

#include <cuda_runtime_api.h>

#include <functional>
#include <mutex>
#include <string>

namespace simt {

void require(bool condition, const std::string& problem);

/// The emulator does one thing at a time, whatever the number of host threads.
std::unique_lock<std::recursive_mutex> lock_machine();

int current_device();
bool reverse_order();

/// The bytes must lie within one allocation on the current device.
void require_device_memory(const void* data, size_t bytes, const std::string& what);
void require_not_capturing(const std::string& what);

/// Runs a kernel's or a library's work now, or stores it if the stream is being captured. Its
/// arguments are thereby frozen, as in a real graph.
void enqueue_launch(cudaStream_t stream, std::function<void()> work);

}  // namespace simt
