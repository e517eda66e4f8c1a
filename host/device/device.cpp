#include "host/device/device.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <fmt/format.h>
#include <omp.h>

#include <array>
#include <cstring>

#include "evs/error.h"
#include "host/io/memory.h"
#include "kernels/cpu/backend.h"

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

}  // namespace

std::unique_ptr<Backend> Device::open() const {
  return is_cpu() ? cpu::make_backend(threads) : module->open(index);
}

double Device::free_memory() const {
  return is_cpu() ? host_memory() : static_cast<double>(module->free_memory(index));
}

Device cpu_device(int threads) {
  const int used = threads > 0 ? threads : omp_get_max_threads();
  return {"cpu", fmt::format("{}, {} thread{}", cpu_name(), used, used == 1 ? "" : "s"), used};
}

std::vector<Device> find_gpus(const std::string& kind, int threads, std::string& why_none) {
  constexpr int kOldest = 80;
  const GpuModule* module = load_module(kind, why_none);
  if (module == nullptr) return {};
  std::vector<Device> found;
  int index = 0;
  for (const GpuInfo& gpu : module->devices(why_none)) {
    const std::string description = fmt::format("{}, sm_{}, {}", gpu.name, gpu.compute_capability,
                                                format_bytes(static_cast<double>(gpu.memory)));
    if (gpu.compute_capability >= kOldest) {
      found.push_back({fmt::format("{}:{}", kind, index), description, cpu_device(threads).threads,
                       module, index});
    } else {
      why_none = fmt::format("the GPU ({}) is older than sm_{}", description, kOldest);
    }
    ++index;
  }
  return found;
}

DeviceChoice choose_devices(const std::string& request, int threads) {
  std::string why_none;
  if (request == "cpu") return {{cpu_device(threads)}, ""};
  if (request == "auto") {
    auto gpus = find_gpus("cuda", threads, why_none);
    if (gpus.empty()) return {{cpu_device(threads)}, why_none};
    return {gpus, "a GPU is present"};
  }
  const std::string kind = request.substr(0, request.find(':'));
  if (kind != "cuda" && kind != "emulated") {
    throw InputError(fmt::format("--device must be auto, cpu or cuda[:N], not \"{}\"", request));
  }
  auto gpus = find_gpus(kind, threads, why_none);
  if (gpus.empty())
    throw InputError(fmt::format("--device {} found no GPU: {}", request, why_none));
  std::erase_if(gpus, [&](const Device& gpu) { return request != kind && request != gpu.name; });
  if (gpus.empty()) {
    throw InputError(fmt::format("there is no device {}; `evs_cuda devices` lists them", request));
  }
  return {gpus, ""};
}

DeviceChoice choose_device(const std::string& request, int threads) {
  DeviceChoice choice = choose_devices(request, threads);
  choice.devices.resize(1);
  return choice;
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
