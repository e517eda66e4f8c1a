#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/competition.h"
#include "kernels/fusion.h"
#include "kernels/ops.h"

namespace evs {

/// A copy of `rows` rows. All sizes are in bytes.
struct Copy {
  void* to;
  size_t to_pitch;
  const void* from;
  size_t from_pitch;
  size_t row_bytes;
  size_t rows;
};

/// A recorded program. It must not outlive the back end that recorded it.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual void replay() = 0;
};

/// A copy to the host that waits its turn in a back end's queue. It must not outlive that back end.
class Download {
 public:
  virtual ~Download() = default;
  /// Waits for this copy, and not for later work. The bytes live as long as this object.
  virtual const void* wait() = 0;
};

/// One queue of work on one device, used by one thread at a time. Work runs in order, and may
/// still be running when a call returns. Back ends on the same device can share memory.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Zeroed memory on a 256-byte boundary. It may outlive this back end.
  virtual std::shared_ptr<void> allocate(size_t bytes) = 0;
  virtual void zero(void* data, size_t bytes) = 0;
  /// Both copies have finished when they return.
  virtual void upload(const Copy& copy) = 0;
  virtual void download(const Copy& copy) = 0;
  /// These two do not wait. `from` may be reused as soon as upload_later returns.
  virtual void upload_later(void* to, const void* from, size_t bytes) = 0;
  virtual std::unique_ptr<Download> download_later(const void* from, size_t bytes) = 0;
  /// True if operations can read host arrays where they lie, with any pitch.
  [[nodiscard]] virtual bool reads_host_memory() const = 0;

  [[nodiscard]] virtual bool offers(Precision precision) const = 0;

  /// The network's step in FP16 kernels, or null unless the back end offers that precision and
  /// can_fuse() holds. The result must not outlive this back end or the network's memory.
  virtual std::unique_ptr<FusedAutoencoder> fuse(const Autoencoder& /*net*/,
                                                 const FusionOptions& /*fusion*/) {
    return nullptr;
  }
  /// All of its steps in one kernel with FP16 factors. The back end must offer that precision, and
  /// there may be at most kWidestFused units.
  virtual Op fuse_competition(const Competition& /*competition*/) {
    throw std::logic_error("this back end has no fused kernels");
  }
  /// Launches that show the hardware's own limits, in at most `bytes` of memory. The callback gets
  /// a description of each.
  virtual void for_each_probe(size_t /*bytes*/,
                              const std::function<void(const std::string&, const Op&)>& /*use*/) {}

  virtual void run(const Op& op) = 0;
  /// The program must have been run once, so that libraries have done their lazy set-up.
  virtual std::unique_ptr<Graph> record(const Program& program) = 0;
  virtual void wait() = 0;

  /// Named spans for a profiler's timeline.
  virtual void begin_range(const char* /*name*/) {}
  virtual void end_range() {}

  void run_all(const Program& program) {
    for (const Op& op : program) run(op);
  }

  /// What models pass to fuse(). Only benchmarks and tests change it.
  FusionOptions fusion;
};

class ProfileRange {
 public:
  ProfileRange(Backend& backend, const char* name) : backend_(backend) {
    backend_.begin_range(name);
  }
  ~ProfileRange() { backend_.end_range(); }
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;

 private:
  Backend& backend_;
};

struct GpuInfo {
  std::string name;
  int compute_capability = 0;  ///< 90 for sm_90
  size_t memory = 0;
};

/// What a loadable module offers. It exports `const GpuModule* evs_gpu_module()`.
class GpuModule {
 public:
  virtual ~GpuModule() = default;
  /// Empty on a machine with no GPU or no usable driver, and then `why_none` says which.
  virtual std::vector<GpuInfo> devices(std::string& why_none) const = 0;
  /// The lowest compute capability that it was compiled for.
  [[nodiscard]] virtual int oldest_architecture() const = 0;
  /// Empty if this process cannot use the device, and then `why_not` says why.
  virtual std::optional<size_t> free_memory(int device, std::string& why_not) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Backend> open(int device) const = 0;
};

}  // namespace evs
