#include "host/engine/device.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "evs/error.h"
#include "host/base/memory.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/cores.h"

namespace evs {
namespace {

std::string cpu_name() {
  std::array<unsigned, 13> words{};  // 48 characters and a terminator
  for (size_t i = 0; i < 3; ++i) {
    __get_cpuid(0x80000002 + i, &words[4 * i], &words[4 * i + 1], &words[4 * i + 2],
                &words[4 * i + 3]);
  }
  const std::string name = reinterpret_cast<const char*>(words.data());
  return name.substr(0, name.find_last_not_of(' ') + 1);
}

/// Modules stay loaded until the program ends, since their memory and graphs may.
const GpuModule* load_module(const std::string& kind, std::string& why_none) {
  // Asking for the driver first spares a machine without one from loading 800 MB of libraries.
  if (kind == "cuda" && dlopen("libcuda.so.1", RTLD_LAZY) == nullptr) {
    why_none = "there is no NVIDIA driver";
    return nullptr;
  }
  const std::string name = kind == "cuda" ? "libevs_cuda_gpu.so" : "libevs_cuda_emulated.so";
  void* library = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "evs_gpu_module") : nullptr;
  if (entry == nullptr) {
    why_none = dlerror();
    if (!why_none.starts_with(name))
      return nullptr;  // it is there, but a library of its own is not
    why_none = kind == "cuda"
                   ? "this build has no CUDA code; to use the GPU, install the toolkit from "
                     "developer.nvidia.com/cuda-downloads and build again"
                   : "tools/test builds the emulator, in a checkout with the CUDA toolkit";
    return nullptr;
  }
  return reinterpret_cast<const GpuModule* (*)()>(entry)();
}

/// What keeps this process from using the GPU, or nothing.
std::string obstacle(const Device& gpu, double bytes) {
  std::string why_not;
  const std::optional<size_t> free = gpu.module->free_memory(gpu.index, why_not);
  if (!free) return gpu.name + " " + why_not;
  const auto room = static_cast<double>(*free);
  if (room >= bytes + kStreamBytes) return "";
  return fmt::format("{} has {} of memory free, where {} are needed", gpu.name, format_bytes(room),
                     format_bytes(bytes + kStreamBytes));
}

/// Asking a GPU takes some of its memory, so it asks no more of them than it must.
DeviceChoice usable_among(const std::vector<Device>& gpus, double bytes, size_t most) {
  DeviceChoice choice;
  for (const Device& gpu : gpus) {
    if (choice.devices.size() == most) break;
    const std::string reason = obstacle(gpu, bytes);
    if (reason.empty()) {
      choice.devices.push_back(gpu);
    } else {
      choice.reason += (choice.reason.empty() ? "" : " and ") + reason;
    }
  }
  return choice;
}

DeviceChoice choose(const std::string& request, int threads, double bytes, size_t most) {
  if (request == "cpu") return {{cpu_device(threads)}, ""};
  const bool automatic = request == "auto";
  const std::string wanted = automatic ? "cuda" : request;
  const std::string kind = wanted.substr(0, wanted.find(':'));
  if (kind != "cuda" && kind != "emulated") {
    throw InputError(fmt::format("--device must be auto, cpu or cuda[:N], not \"{}\"", request));
  }
  std::string why_none;
  std::vector<Device> gpus = find_gpus(kind, threads, why_none);
  const auto is_other = [&](const Device& gpu) { return wanted != kind && wanted != gpu.name; };
  if (std::erase_if(gpus, is_other) > 0 && gpus.empty())
    throw InputError(fmt::format("there is no device {}; `evs_cuda devices` lists them", request));

  DeviceChoice choice = usable_among(gpus, bytes, most);
  if (gpus.empty()) choice.reason = why_none;
  if (!choice.devices.empty()) {
    if (automatic && choice.reason.empty()) choice.reason = "a GPU is present";
    return choice;
  }
  if (automatic) return {{cpu_device(threads)}, choice.reason};
  throw InputError(fmt::format("--device {} found no GPU to use: {}", request, choice.reason));
}

}  // namespace

std::unique_ptr<Backend> Device::open() const {
  return is_cpu() ? cpu::make_backend(threads) : module->open(index);
}

double Device::free_memory() const {
  if (is_cpu()) return host_memory();
  std::string why_not;
  const std::optional<size_t> free = module->free_memory(index, why_not);
  if (!free) throw std::runtime_error(name + " " + why_not);
  return static_cast<double>(*free);
}

Device cpu_device(int threads) {
  const int used = threads > 0 ? threads : cpu::core_count();
  return {"cpu", fmt::format("{}, {} thread{}", cpu_name(), used, used == 1 ? "" : "s"), used};
}

std::vector<Device> find_gpus(const std::string& kind, int threads, std::string& why_none) {
  const GpuModule* module = load_module(kind, why_none);
  if (module == nullptr) return {};
  const int oldest = module->oldest_architecture();
  std::vector<Device> found;
  int index = 0;
  for (const GpuInfo& gpu : module->devices(why_none)) {
    const std::string description = fmt::format("{}, sm_{}, {}", gpu.name, gpu.compute_capability,
                                                format_bytes(static_cast<double>(gpu.memory)));
    if (gpu.compute_capability >= oldest) {
      found.push_back({fmt::format("{}:{}", kind, index), description, cpu_device(threads).threads,
                       module, index});
    } else {
      why_none = fmt::format("the GPU ({}) is older than sm_{}, the oldest in this build",
                             description, oldest);
    }
    ++index;
  }
  return found;
}

DeviceChoice choose_devices(const std::string& request, int threads, double bytes) {
  return choose(request, threads, bytes, SIZE_MAX);
}

DeviceChoice choose_device(const std::string& request, int threads, double bytes) {
  return choose(request, threads, bytes, 1);
}

std::string describe(const DeviceChoice& choice) {
  std::vector<std::string> names;
  names.reserve(choice.devices.size());
  for (const Device& device : choice.devices) {
    names.push_back(fmt::format("{} ({})", device.name, device.description));
  }
  return fmt::format("{}{}{}", fmt::join(names, ", "), choice.reason.empty() ? "" : ", because ",
                     choice.reason);
}

}  // namespace evs
