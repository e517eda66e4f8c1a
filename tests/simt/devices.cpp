// Stand-ins for what the runtime says of devices and kernels.

#include <cstdio>
#include <cstdlib>
#include <map>
#include <sstream>
#include <vector>

#include "tests/simt/machine.h"

namespace simt {
namespace {

constexpr size_t kSharedUnasked = size_t{48} << 10U;
constexpr size_t kMostShared = size_t{99} << 10U;  // sm_86's, the least of any from sm_80

thread_local int device_of_thread = 0;
std::map<std::pair<int, const void*>, size_t> shared_asked;

std::vector<DeviceKind> read_kinds() {
  const char* listed = std::getenv("EVS_EMULATED_GPUS");
  std::istringstream list(listed != nullptr ? listed : "90,90");
  std::vector<DeviceKind> all;
  for (std::string entry; std::getline(list, entry, ',');) {
    DeviceKind& kind = all.emplace_back(std::stoi(entry));
    if (const size_t colon = entry.find(':'); colon != std::string::npos)
      kind.memory = std::stoul(entry.substr(colon + 1)) << 20U;
    kind.busy = entry.ends_with(":busy");
  }
  return all;
}

const std::vector<DeviceKind>& kinds() {
  static const std::vector<DeviceKind> all = read_kinds();
  return all;
}

}  // namespace

int current_device() { return device_of_thread; }
const DeviceKind& current_kind() { return kinds().at(device_of_thread); }

void require_shared_memory(const void* kernel, size_t bytes) {
  const auto lock = lock_machine();
  require(bytes <= std::max(kSharedUnasked, shared_asked[{device_of_thread, kernel}]),
          "the kernel was not allowed this much shared memory");
}

}  // namespace simt

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(simt::kinds().size());
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  const simt::DeviceKind& kind = simt::kinds().at(device);
  std::snprintf(properties->name, sizeof properties->name, "CUDA emulated on the CPU");
  properties->major = kind.architecture / 10;
  properties->minor = kind.architecture % 10;
  properties->totalGlobalMem = kind.memory;
  return cudaSuccess;
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return flags == cudaDeviceScheduleBlockingSync ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= std::ssize(simt::kinds())) return cudaErrorInvalidDevice;
  if (simt::kinds()[device].busy) return cudaErrorDevicesUnavailable;
  simt::device_of_thread = device;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  attributes->ptxVersion = simt::current_kind().architecture;
  return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
  const auto lock = simt::lock_machine();
  const auto bytes = static_cast<size_t>(value);
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize || bytes > simt::kMostShared)
    return cudaErrorInvalidValue;
  simt::shared_asked[{simt::device_of_thread, kernel}] = bytes;
  return cudaSuccess;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
