// Stand-ins for the CUDA runtime's streams, copies and graphs, declared by NVIDIA's own headers.

#include <cstring>
#include <deque>
#include <memory>
#include <stdexcept>
#include <vector>

#include "tests/simt/machine.h"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct CUgraph_st {
  struct Node {
    std::function<void()> work;
    std::function<void()> head_start;
  };
  int device = 0;
  std::vector<Node> nodes;
};
struct CUgraphExec_st : CUgraph_st {};

/// Work runs at once, but the host's side of a pinned copy is as late as it may be: it ends only
/// when the host waits for it.
struct CUstream_st {
  int device = 0;
  std::unique_ptr<CUgraph_st> capture;
  std::deque<std::function<void()>> open_copies;
  size_t ended_copies = 0;

  [[nodiscard]] size_t begun_copies() const { return ended_copies + open_copies.size(); }
  void end_copies(size_t count) {
    for (; ended_copies < count; ++ended_copies) {
      const auto end = std::move(open_copies.front());
      open_copies.pop_front();
      end();
    }
  }
};

struct CUevent_st {
  int device = simt::current_device();
  cudaStream_t stream = nullptr;
  size_t copies = 0;  ///< that were ahead of it in the stream
};

namespace simt {
namespace {

bool reversed = false;
thread_local bool capturing = false;

void enqueue(cudaStream_t stream, CUgraph_st::Node node) {
  const auto lock = lock_machine();
  require(stream != nullptr, "work was sent to the default stream");
  require(stream->device == current_device(), "the stream belongs to another device");
  if (stream->capture) {
    stream->capture->nodes.push_back(std::move(node));
  } else {
    const DeviceAccess access;
    node.work();
  }
}

void replay(const CUgraph_st& graph) {
  ++totals().graph_launches;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    if (i + 1 < graph.nodes.size() && graph.nodes[i + 1].head_start) {
      ++totals().early_launches;
      graph.nodes[i + 1].head_start();
    }
    graph.nodes[i].work();
  }
}

/// After a copy that has run, makes its pinned side behave as if it were still running.
void keep_open(cudaStream_t stream, char* host, size_t bytes, bool upload) {
  const std::vector<char> copied(host, host + bytes);
  if (!upload) std::memset(host, 0xFF, bytes);
  stream->open_copies.emplace_back([=] {
    require(is_pinned(host, bytes), "pinned memory was freed during a copy");
    require(!upload || std::memcmp(host, copied.data(), bytes) == 0,
            "pinned memory was changed while it was being uploaded");
    std::memcpy(host, copied.data(), bytes);
  });
}

}  // namespace

void require(bool condition, const std::string& problem) {
  if (!condition) throw std::logic_error("emulator: " + problem);
}

std::unique_lock<std::recursive_mutex> lock_machine() {
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
}

bool reverse_order() { return reversed; }
void set_reverse_order(bool reverse) { reversed = reverse; }

Counts& totals() {
  static Counts all;
  return all;
}

Counts counts() {
  const auto lock = lock_machine();
  return totals();
}

void require_not_capturing(const std::string& what) {
  require(!capturing, what + " during capture");
}

void enqueue_launch(cudaStream_t stream, std::function<void()> work,
                    std::function<void()> head_start) {
  const auto counted = [work = std::move(work)] {
    ++totals().launches;
    work();
  };
  enqueue(stream, {counted, std::move(head_start)});
}

}  // namespace simt

using simt::require;

cudaError_t cudaGetLastError() { return cudaSuccess; }
const char* cudaGetErrorName(cudaError_t /*error*/) { return "cudaError"; }
const char* cudaGetErrorString(cudaError_t /*error*/) { return "an emulated call failed"; }

cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
  simt::require_device_memory(data, bytes, "the target of cudaMemsetAsync");
  simt::enqueue(stream, {[=] { std::memset(data, value, bytes); }});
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
  auto* host = static_cast<char*>(up ? const_cast<void*>(from) : to);
  require(!simt::is_device_memory(host), "a copy's host side is device memory");
  ++(up ? simt::totals().uploads : simt::totals().downloads);
  simt::totals().bytes_copied += static_cast<int64_t>(width * height);
  const auto copy = [=] {
    for (size_t row = 0; row < height; ++row) {
      std::memcpy(static_cast<char*>(to) + row * to_pitch,
                  static_cast<const char*>(from) + row * from_pitch, width);
    }
  };
  simt::enqueue(stream, {copy});
  if (height == 1 && simt::is_pinned(host, width)) simt::keep_open(stream, host, width, up);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(to, bytes, from, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  require(flags == cudaStreamNonBlocking, "streams must not wait for the default one");
  *stream = new CUstream_st{simt::current_device()};
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  const auto lock = simt::lock_machine();
  require(!stream->capture, "a wait for a stream that is being captured");
  ++simt::totals().waits;
  stream->end_copies(stream->begun_copies());
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  simt::require_not_capturing("cudaEventRecord");
  require(event->device == stream->device, "the event belongs to another device");
  event->stream = stream;
  event->copies = stream->begun_copies();
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const bool reached = event->stream == nullptr || event->stream->ended_copies >= event->copies;
  return reached ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("cudaEventSynchronize");
  if (event->stream != nullptr) event->stream->end_copies(event->copies);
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
  const auto lock = simt::lock_machine();
  ++simt::totals().graphs_recorded;
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  require(executable->device == simt::current_device(), "the graph belongs to another device");
  simt::enqueue(stream, {[executable] { simt::replay(*executable); }});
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
