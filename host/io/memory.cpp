#include "host/io/memory.h"

#include <fmt/format.h>
#include <unistd.h>

#include "evs/error.h"

namespace evs {

double host_memory() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

void require_host_memory(double bytes, const std::string& what) {
  if (bytes <= host_memory()) return;
  throw InputError(fmt::format("{} would take {} of memory, and this machine has {}", what,
                               format_bytes(bytes), format_bytes(host_memory())));
}

std::string format_bytes(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.0f} MB", bytes / 1e6)
                     : fmt::format("{:.1f} GB", bytes / 1e9);
}

}  // namespace evs
