#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/backend.h"

namespace evs {

/// What each of a GPU's streams takes: cuBLAS's workspace and handle, and the graphs.
constexpr double kStreamBytes = 64e6;

/// A place to compute: the CPU, or one GPU, real or emulated.
struct Device {
  std::string name = "cpu";  ///< as --device takes it
  std::string description;
  int threads = 1;  ///< on the host, for a GPU too
  const GpuModule* module = nullptr;
  int index = 0;

  [[nodiscard]] bool is_cpu() const { return module == nullptr; }
  [[nodiscard]] std::unique_ptr<Backend> open() const;
  /// Bytes that a model could take now.
  [[nodiscard]] double free_memory() const;
};

struct DeviceChoice {
  std::vector<Device> devices;  ///< never empty; several for "cuda" on a machine with several
  std::string reason;           ///< why "auto" chose as it did, or why a GPU was passed over
};

/// Takes auto, cpu, cuda[:N] or emulated[:N], and a thread count with 0 for all cores. It passes
/// over a GPU that is busy, or that lacks `bytes` of free memory beside a stream's own. Throws
/// InputError if that leaves no device of the kind.
DeviceChoice choose_devices(const std::string& request, int threads, double bytes = 0);

/// The same, for work that takes one device.
DeviceChoice choose_device(const std::string& request, int threads, double bytes = 0);

Device cpu_device(int threads);

/// The GPUs of one kind, "cuda" or "emulated". If there is none, `why_none` says why.
std::vector<Device> find_gpus(const std::string& kind, int threads, std::string& why_none);

/// "cpu (AMD EPYC, 2 threads)", followed by the reason if there is one.
std::string describe(const DeviceChoice& choice);

inline std::string describe(const Device& device) { return describe(DeviceChoice{{device}, ""}); }

}  // namespace evs
