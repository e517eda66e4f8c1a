#include "kernels/backend.h"

#include <nvtx3/nvToolsExt.h>

#include "kernels/cuda/fused/plan.h"
#include "kernels/cuda/kernels.h"
#include "kernels/cuda/staging.h"

namespace evs::cuda {
namespace {

using GraphOwner = Owner<cudaGraph_t, cudaGraphDestroy>;

/// Records what is sent to a stream, and leaves the stream usable if recording throws.
class Capture {
 public:
  explicit Capture(cudaStream_t stream) : stream_(stream) {
    EVS_CHECK(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal));
  }
  ~Capture() {
    cudaGraph_t graph = nullptr;
    if (open_ && cudaStreamEndCapture(stream_, &graph) == cudaSuccess) cudaGraphDestroy(graph);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  GraphOwner finish() {
    open_ = false;
    cudaGraph_t graph = nullptr;
    EVS_CHECK(cudaStreamEndCapture(stream_, &graph));
    lock_.unlock();
    return GraphOwner(graph);
  }

 private:
  std::unique_lock<std::recursive_mutex> lock_ = lock_capture();
  cudaStream_t stream_;
  bool open_ = true;
};

class CudaGraph final : public Graph {
 public:
  CudaGraph(const Context& context, const GraphOwner& graph) : context_(context) {
    cudaGraphExec_t executable = nullptr;
    EVS_CHECK(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0));
    executable_.reset(executable);
  }
  void replay() override {
    context_.activate();
    EVS_CHECK(cudaGraphLaunch(executable_.get(), context_.stream()));
  }

 private:
  const Context& context_;
  Owner<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
};

class CudaBackend final : public Backend {
 public:
  explicit CudaBackend(int device) : context_(device) {}

  std::shared_ptr<void> allocate(size_t bytes) override {
    auto memory = context_.allocate(bytes);
    zero(memory.get(), bytes);
    wait();  // other streams may use it too
    return memory;
  }
  void zero(void* data, size_t bytes) override {
    context_.activate();
    EVS_CHECK(cudaMemsetAsync(data, 0, bytes, context_.stream()));
  }
  void upload(const Copy& copy) override { transfer(copy, cudaMemcpyHostToDevice); }
  void download(const Copy& copy) override { transfer(copy, cudaMemcpyDeviceToHost); }
  void upload_later(void* to, const void* from, size_t bytes) override {
    staging_.upload(to, from, bytes);
  }
  std::unique_ptr<Download> download_later(const void* from, size_t bytes) override {
    return staging_.download(from, bytes);
  }
  [[nodiscard]] bool reads_host_memory() const override { return false; }

  [[nodiscard]] bool offers(Precision precision) const override {
    if (precision == Precision::kTf32 || precision == Precision::kFp16)
      return context_.architecture() >= 80;
    return precision == Precision::kFp32;
  }

  std::unique_ptr<FusedAutoencoder> fuse(const Autoencoder& net,
                                         const FusionOptions& choices) override {
    if (!offers(Precision::kFp16) || !can_fuse(net)) return nullptr;
    return fused::make_plan(*this, context_, net, choices);
  }
  Op fuse_competition(const Competition& c) override { return fused::prepare(c, context_); }
  void for_each_probe(size_t bytes,
                      const std::function<void(const std::string&, const Op&)>& use) override {
    cuda::for_each_probe(context_, bytes, use);
  }

  void run(const Op& op) override {
    context_.activate();
    const ProfileRange range(*this, name_of(op));
    std::visit([this](const auto& o) { cuda::run(o, context_); }, op);
  }
  std::unique_ptr<Graph> record(const Program& program) override {
    context_.activate();
    Capture capture(context_.stream());
    run_all(program);
    return std::make_unique<CudaGraph>(context_, capture.finish());
  }
  void wait() override {
    context_.activate();
    EVS_CHECK(cudaStreamSynchronize(context_.stream()));
  }

  void begin_range(const char* name) override { nvtxRangePushA(name); }
  void end_range() override { nvtxRangePop(); }

 private:
  void transfer(const Copy& c, cudaMemcpyKind kind) {
    // A copy with pageable memory may hold a driver lock while it waits for the stream, which
    // would hold up the other streams' launches. So wait first.
    wait();
    if (c.rows == 1 || (c.to_pitch == c.row_bytes && c.from_pitch == c.row_bytes)) {
      EVS_CHECK(cudaMemcpyAsync(c.to, c.from, c.row_bytes * c.rows, kind, context_.stream()));
    } else {
      EVS_CHECK(cudaMemcpy2DAsync(c.to, c.to_pitch, c.from, c.from_pitch, c.row_bytes, c.rows, kind,
                                  context_.stream()));
    }
    wait();
  }

  Context context_;
  Staging staging_{context_};
};

std::string explain_refusal(cudaError_t status) {
  switch (status) {
    case cudaErrorDevicesUnavailable:
      return "is busy with another program";
    case cudaErrorMemoryAllocation:
      return "has no memory left";
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
      return "is of a kind that this build has no code for";
    default:
      return "cannot be opened: " + describe(status);
  }
}

class CudaModule final : public GpuModule {
 public:
  std::vector<GpuInfo> devices(std::string& why_none) const override {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
      why_none = status == cudaErrorInsufficientDriver
                     ? "there is no NVIDIA driver, or it is too old for this build"
                     : cudaGetErrorString(status);
      return {};
    }
    std::vector<GpuInfo> found;
    for (int device = 0; device < count; ++device) {
      cudaDeviceProp p{};
      EVS_CHECK(cudaGetDeviceProperties(&p, device));
      found.push_back({p.name, p.major * 10 + p.minor, p.totalGlobalMem});
    }
    return found;
  }

  [[nodiscard]] int oldest_architecture() const override { return oldest_compiled_architecture(); }

  std::optional<size_t> free_memory(int device, std::string& why_not) const override {
    size_t free = 0;
    size_t total = 0;
    int architecture = 0;
    cudaError_t status = cudaSetDevice(device);
    if (status == cudaSuccess) status = cudaMemGetInfo(&free, &total);
    if (status == cudaSuccess) status = running_architecture(architecture);
    if (status == cudaSuccess) return free;
    cudaGetLastError();  // or a launch on another device would report it again
    why_not = explain_refusal(status);
    return std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<Backend> open(int device) const override {
    return std::make_unique<CudaBackend>(device);
  }
};

}  // namespace
}  // namespace evs::cuda

extern "C" [[gnu::visibility("default")]] const evs::GpuModule* evs_gpu_module() {
  static const evs::cuda::CudaModule module;
  return &module;
}
