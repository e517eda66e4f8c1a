#pragma once

// What tests can set and see of the emulator.

#include <cstddef>
#include <cstdint>

namespace simt {

/// Runs blocks, warps and lanes last to first. A missing barrier shows in at least one order.
void set_reverse_order(bool reverse);

/// Totals since the program began. Work inside a graph counts each time it is replayed.
struct Counts {
  int64_t launches = 0;  ///< kernels and products
  int64_t graph_launches = 0;
  int64_t allocations = 0;
  int64_t copies = 0;
  int64_t bytes_copied = 0;
  int64_t waits = 0;
};
Counts counts();

constexpr int kDevices = 2;
constexpr size_t kDeviceMemory = size_t{2} << 30U;

}  // namespace simt
