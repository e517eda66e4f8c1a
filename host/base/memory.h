#pragma once

#include <filesystem>
#include <string>

namespace evs {

/// The memory that Slurm or a container allows this process, from the control groups of either
/// version under `root`. It is infinite if there is no limit.
double control_group_limit(const std::filesystem::path& root);

/// The machine's physical memory, or the job's, container's or process's share of it, in bytes.
double host_memory();

/// Throws InputError, before anything is allocated, if `what` cannot fit in that.
void require_host_memory(double bytes, const std::string& what);

/// "213 MB", "1.4 GB"
std::string format_bytes(double bytes);

}  // namespace evs
