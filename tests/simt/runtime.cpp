// Stand-ins for the CUDA runtime, declared by NVIDIA's own headers.

#include <cstdio>
#include <cstring>
#include <map>
#include <memory>
#include <new>
#include <stdexcept>
#include <vector>

#include "tests/simt/control.h"
#include "tests/simt/machine.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct CUgraph_st {
  int device = 0;
  std::vector<std::function<void()>> nodes;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUstream_st {
  int device = 0;
  std::unique_ptr<CUgraph_st> capture;
};

namespace simt {
namespace {

constexpr std::align_val_t kAlignment{256};

struct Allocation {
  size_t bytes;
  int device;
};
std::map<const char*, Allocation> allocations;
Counts totals;
bool reversed = false;
thread_local int device_of_thread = 0;
thread_local bool capturing = false;

const Allocation* allocation_holding(const void* data, size_t bytes) {
  const auto* first = static_cast<const char*>(data);
  auto found = allocations.upper_bound(first);
  if (found == allocations.begin()) return nullptr;
  --found;
  return first + bytes <= found->first + found->second.bytes ? &found->second : nullptr;
}

size_t free_bytes() {
  size_t left = kDeviceMemory;
  for (const auto& [data, allocation] : allocations)
    left -= allocation.device == device_of_thread ? allocation.bytes : 0;
  return left;
}

void enqueue(cudaStream_t stream, std::function<void()> work) {
  const auto lock = lock_machine();
  require(stream != nullptr, "work was sent to the default stream");
  require(stream->device == device_of_thread, "the stream belongs to another device");
  if (stream->capture) {
    stream->capture->nodes.push_back(std::move(work));
  } else {
    work();
  }
}

}  // namespace

void require(bool condition, const std::string& problem) {
  if (!condition) throw std::logic_error("emulator: " + problem);
}

std::unique_lock<std::recursive_mutex> lock_machine() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

int current_device() { return device_of_thread; }
bool reverse_order() { return reversed; }
void set_reverse_order(bool reverse) { reversed = reverse; }

Counts counts() {
  const auto lock = lock_machine();
  return totals;
}

void require_device_memory(const void* data, size_t bytes, const std::string& what) {
  const auto lock = lock_machine();
  const Allocation* allocation = allocation_holding(data, bytes);
  require(allocation != nullptr && allocation->device == device_of_thread,
          what + " does not lie in one allocation on the current device");
}

void require_not_capturing(const std::string& what) {
  require(!capturing, what + " during capture");
}

void enqueue_launch(cudaStream_t stream, std::function<void()> work) {
  enqueue(stream, [work = std::move(work)] {
    ++totals.launches;
    work();
  });
}

}  // namespace simt

using simt::require;

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorName(cudaError_t /*error*/) { return "cudaError"; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "an emulated call failed"; }

cudaError_t cudaGetDeviceCount(int* count) {
  *count = simt::kDevices;
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  std::snprintf(properties->name, sizeof properties->name, "CUDA emulated on the CPU");
  properties->major = 9;
  properties->minor = 0;
  properties->totalGlobalMem = simt::kDeviceMemory;
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return flags == cudaDeviceScheduleBlockingSync ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= simt::kDevices) return cudaErrorInvalidDevice;
  simt::device_of_thread = device;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const auto lock = simt::lock_machine();
  *free = simt::free_bytes();
  *total = simt::kDeviceMemory;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t bytes) {
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("cudaMalloc");
  if (bytes > simt::free_bytes()) return cudaErrorMemoryAllocation;
  *data = ::operator new(bytes, simt::kAlignment);
  std::memset(*data, 0xFF, bytes);  // NaN, so that reading before writing shows
  simt::allocations[static_cast<char*>(*data)] = {bytes, simt::device_of_thread};
  ++simt::totals.allocations;
  return cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("cudaFree");
  require(simt::allocations.erase(static_cast<char*>(data)) == 1, "cudaFree of an unknown pointer");
  ::operator delete(data, simt::kAlignment);
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
  simt::require_device_memory(data, bytes, "the target of cudaMemsetAsync");
  simt::enqueue(stream, [=] { std::memset(data, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, cudaMemcpyKind kind,
                              cudaStream_t stream) {
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("a copy");
  require(width <= to_pitch && width <= from_pitch, "a copy's rows are longer than their pitch");
  const bool up = kind == cudaMemcpyHostToDevice;
  require(up || kind == cudaMemcpyDeviceToHost, "this kind of copy is not emulated");
  simt::require_device_memory(up ? to : from, (height - 1) * (up ? to_pitch : from_pitch) + width,
                              "a copy's device side");
  require(simt::allocation_holding(up ? from : to, 1) == nullptr,
          "a copy's host side is device memory");
  ++simt::totals.copies;
  simt::totals.bytes_copied += static_cast<int64_t>(width * height);
  simt::enqueue(stream, [=] {
    for (size_t row = 0; row < height; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch,
                  static_cast<const char*>(from) + row * from_pitch, width);
    }
  });
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  require(flags == cudaStreamNonBlocking, "streams must not wait for the default one");
  *stream = new CUstream_st{simt::device_of_thread, nullptr};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto lock = simt::lock_machine();
  require(!stream->capture, "a wait for a stream that is being captured");
  ++simt::totals.waits;
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  require(stream != nullptr && !stream->capture, "this stream cannot begin a capture");
  require(mode == cudaStreamCaptureModeThreadLocal,
          "a global capture would trip over other threads");
  stream->capture = std::make_unique<CUgraph_st>(CUgraph_st{stream->device, {}});
  simt::capturing = true;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  require(stream->capture && simt::capturing, "this thread began no capture on the stream");
  *graph = stream->capture.release();
  simt::capturing = false;
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  require(executable->device == simt::device_of_thread, "the graph belongs to another device");
  simt::enqueue(stream, [executable] {
    ++simt::totals.graph_launches;
    for (const auto& node : executable->nodes) node();
  });
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete executable;
  return cudaSuccess;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
