#include "host/base/memory.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "evs/error.h"

namespace evs {

namespace {

/// Of a control group and all of its parents. "max", for no limit, does not read as a number.
double least_limit(std::filesystem::path folder, const std::string& group, const char* file) {
  double least = INFINITY;
  for (const auto& part : std::filesystem::path("." + group)) {
    folder /= part;
    if (double limit = 0; std::ifstream(folder / file) >> limit) least = std::min(least, limit);
  }
  return least;
}

/// As `ulimit -v` and `ulimit -d` set it.
double process_limit() {
  double least = INFINITY;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
      least = std::min(least, static_cast<double>(limit.rlim_cur));
  }
  return least;
}

}  // namespace

double control_group_limit(const std::filesystem::path& root) {
  const std::filesystem::path mount = root / "sys/fs/cgroup";
  std::ifstream groups(root / "proc/self/cgroup");
  double least = INFINITY;
  for (std::string number, controllers, group; std::getline(groups, number, ':') &&
                                               std::getline(groups, controllers, ':') &&
                                               std::getline(groups, group);) {
    if (controllers.empty()) {  // version 2
      least = std::min(least, least_limit(mount, group, "memory.max"));
    } else if (("," + controllers + ",").contains(",memory,")) {
      least = std::min(least, least_limit(mount / "memory", group, "memory.limit_in_bytes"));
    }
  }
  return least;
}

double host_memory() {
  static const double bytes = std::min(
      {control_group_limit("/"), process_limit(),
       static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE))});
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
