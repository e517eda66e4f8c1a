#pragma once

// What tests can set and see of the emulator.
//
// It has two devices of sm_90 with 2 GiB each, unless EVS_EMULATED_GPUS lists others, each as
// ARCHITECTURE[:MIB[:busy]]: "75,90:100,90:2048:busy".

#include <cstddef>
#include <cstdint>

namespace simt {

/// Runs blocks, warps and lanes last to first. A missing barrier shows in at least one order.
void set_reverse_order(bool reverse);

/// Totals since the program began. Work inside a graph counts each time it is replayed.
struct Counts {
  int64_t launches = 0;        ///< kernels and products
  int64_t early_launches = 0;  ///< those that began before their predecessors
  int64_t graph_launches = 0;
  int64_t graphs_recorded = 0;
  int64_t allocations = 0;  ///< on a device, or pinned
  int64_t frees = 0;        ///< each of which may wait for the whole device
  int64_t uploads = 0;
  int64_t downloads = 0;
  int64_t bytes_copied = 0;
  int64_t waits = 0;  ///< for all of a stream's work
  int64_t matrix_loads = 0;
  int64_t bank_conflicts = 0;  ///< matrix loads with two rows in one bank
};
Counts counts();

}  // namespace simt
