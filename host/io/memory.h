#pragma once

#include <string>

namespace evs {

/// The machine's physical memory, or the job's or container's share of it, in bytes.
double host_memory();

/// Throws InputError, before anything is allocated, if `what` cannot fit in that.
void require_host_memory(double bytes, const std::string& what);

/// "213 MB", "1.4 GB"
std::string format_bytes(double bytes);

}  // namespace evs
