#pragma once

// What an emulated instruction can ask of the scheduler, from inside a kernel.

#include <array>
#include <functional>
#include <span>
#include <vector>

namespace simt {

constexpr int kWarp = 32;

/// Gets each lane's operands, and leaves each lane's results in them.
using WarpOperation = void (*)(const std::array<void*, kWarp>& operands);

/// Returns once all lanes of the warp have come to this operation, and it has run.
void run_with_warp(WarpOperation operation, void* operands, int line = 0);

/// In a kernel that began early, returns once its predecessor has ended.
void wait_for_predecessor();

/// The running block's. It is all NaN at first.
std::span<std::byte> block_memory();

struct PendingCopy {
  void* to;
  const void* from;
};
/// The running thread's. None may be left when it ends.
std::vector<PendingCopy>& pending_copies();

}  // namespace simt
