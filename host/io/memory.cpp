#include "host/io/memory.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>

#include "evs/error.h"

namespace evs {

namespace {

/// Slurm and containers limit memory by a control group, or by one of its parents.
double control_group_limit() {
  std::ifstream groups("/proc/self/cgroup");
  double least = INFINITY;
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::")) continue;
    std::filesystem::path folder = "/sys/fs/cgroup";
    for (const auto& part : std::filesystem::path("." + line.substr(3))) {
      folder /= part;
      if (double limit = 0; std::ifstream(folder / "memory.max") >> limit)
        least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

double host_memory() {
  static const double bytes =
      std::min(control_group_limit(), static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                                          static_cast<double>(sysconf(_SC_PAGESIZE)));
  return bytes;
}

void require_host_memory(double bytes, const std::string& what) {
  if (bytes <= host_memory()) return;
  throw InputError(fmt::format("{} would take {} of memory, and this process may have {}", what,
                               format_bytes(bytes), format_bytes(host_memory())));
}

std::string format_bytes(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.0f} MB", bytes / 1e6)
                     : fmt::format("{:.1f} GB", bytes / 1e9);
}

}  // namespace evs
