// Stand-ins for the runtime's allocations. All device memory lies in one range of addresses, so
// that one call can hide it from host code.

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, bytes)
#define ASAN_UNPOISON_MEMORY_REGION(data, bytes)
#endif
#include <sys/mman.h>

#include <cstring>
#include <map>
#include <memory>

#include "tests/simt/machine.h"

namespace simt {
namespace {

constexpr size_t kAddresses = size_t{32} << 30U;
constexpr size_t kAlignment = 256;  // also the least gap, in which ASan sees overruns
constexpr size_t kPage = size_t{2} << 20U;

struct Allocation {
  size_t bytes;
  int device;
};
using Allocations = std::map<char*, Allocation, std::less<>>;
Allocations on_devices;
Allocations pinned;
size_t used_addresses = kPage;
int accesses = 0;

char* reserve_addresses() {
  size_t bytes = kAddresses + kPage;
  void* range = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(range != MAP_FAILED, "there is no room for the devices' memory");
  std::align(kPage, kAddresses, range, bytes);
  madvise(range, kAddresses, MADV_HUGEPAGE);  // hiding it takes a moment for each page
  return static_cast<char*>(range);
}

char* first_address() {
  static char* const first = reserve_addresses();
  return first;
}

size_t rounded(size_t bytes, size_t multiple) {
  return (bytes + multiple - 1) / multiple * multiple;
}

char* first_gap(size_t bytes) {
  char* place = first_address() + kAlignment;
  for (const auto& [data, allocation] : on_devices) {
    if (place + bytes + kAlignment <= data) break;
    place = data + rounded(allocation.bytes, kAlignment) + kAlignment;
  }
  return place;
}

const Allocation* holding(const Allocations& all, const void* data, size_t bytes) {
  const auto* first = static_cast<const char*>(data);
  auto found = all.upper_bound(first);
  if (found == all.begin()) return nullptr;
  --found;
  return first + bytes <= found->first + found->second.bytes ? &found->second : nullptr;
}

size_t free_bytes() {
  size_t left = current_kind().memory;
  for (const auto& [data, allocation] : on_devices)
    left -= allocation.device == current_device() ? allocation.bytes : 0;
  return left;
}

}  // namespace

DeviceAccess::DeviceAccess() {
  if (accesses++ == 0) mprotect(first_address(), used_addresses, PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() {
  if (--accesses == 0) mprotect(first_address(), used_addresses, PROT_NONE);
}

void require_device_memory(const void* data, size_t bytes, const std::string& what) {
  const auto lock = lock_machine();
  const Allocation* allocation = holding(on_devices, data, bytes);
  if (allocation != nullptr && allocation->device == current_device()) return;
  require(false, what + " does not lie in one allocation on the current device");
}

bool is_device_memory(const void* data) { return holding(on_devices, data, 1) != nullptr; }
bool is_pinned(const void* data, size_t bytes) { return holding(pinned, data, bytes) != nullptr; }

}  // namespace simt

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const auto lock = simt::lock_machine();
  *free = simt::free_bytes();
  *total = simt::current_kind().memory;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t bytes) {
  using simt::kAlignment;
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("cudaMalloc");
  if (bytes > simt::free_bytes()) return cudaErrorMemoryAllocation;
  char* place = simt::first_gap(bytes);
  const size_t end = place + bytes - simt::first_address();
  simt::used_addresses = std::max(simt::used_addresses, simt::rounded(end, simt::kPage));
  ASAN_POISON_MEMORY_REGION(place - kAlignment, bytes + 2 * kAlignment);
  ASAN_UNPOISON_MEMORY_REGION(place, bytes);
  const simt::DeviceAccess access;
  std::memset(place, 0xFF, bytes);  // NaN, so that reading before writing shows
  simt::on_devices[place] = {bytes, simt::current_device()};
  ++simt::totals().allocations;
  *data = place;
  return cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("cudaFree");
  const auto freed = simt::on_devices.extract(static_cast<char*>(data));
  simt::require(!freed.empty(), "cudaFree of an unknown pointer");
  ++simt::totals().frees;
  ASAN_POISON_MEMORY_REGION(data, freed.mapped().bytes);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** data, size_t bytes, unsigned /*flags*/) {
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("cudaHostAlloc");
  auto* place = new char[bytes];
  simt::pinned[place] = {bytes, 0};
  ++simt::totals().allocations;
  *data = place;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* data) {
  const auto lock = simt::lock_machine();
  simt::require_not_capturing("cudaFreeHost");
  simt::require(simt::pinned.erase(static_cast<char*>(data)) == 1,
                "cudaFreeHost of an unknown pointer");
  delete[] static_cast<char*>(data);
  return cudaSuccess;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
