#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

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
  /// True if operations can read host arrays where they lie, with any pitch.
  [[nodiscard]] virtual bool reads_host_memory() const = 0;

  [[nodiscard]] virtual bool offers(Precision precision) const = 0;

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
  [[nodiscard]] virtual size_t free_memory(int device) const = 0;
  [[nodiscard]] virtual std::unique_ptr<Backend> open(int device) const = 0;
};

}  // namespace evs
