// The emulator's own checks, each shown a fault that it must see.

#include <gmock/gmock.h>

#include "kernels/cuda/instructions.cuh"
#include "tests/simt/control.h"
#include "tests/simt/emulated.h"

namespace evs::cuda {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int kSharedBytes = 16384;

void load_rows(int pitch) {
  load_matrices(static_cast<char*>(dynamic_shared_memory()) + lane_index() * pitch, false);
}

int64_t conflicts_at(int pitch) {
  const int64_t before = simt::counts().bank_conflicts;
  launch(load_rows, {1, 1, kSharedBytes}, Context(0), pitch);
  return simt::counts().bank_conflicts - before;
}

TEST(Emulator, CountsBankConflicts) {
  EXPECT_EQ(conflicts_at(128), 4 * kWarps);
  EXPECT_EQ(conflicts_at(144), 0);
}

TEST(Emulator, RefusesRowsThatAreMisalignedOrOutsideSharedMemory) {
  for (const int pitch : {24, 1024}) {
    EXPECT_THAT([&] { conflicts_at(pitch); },
                ThrowsMessage<std::logic_error>(HasSubstr("misaligned, or outside")));
  }
}

/// Notes what shared memory holds at first, during a copy, and after the wait.
void watch_copy(float* seen, const float* source) {
  if (thread_index() > 0) return;
  auto* shared = static_cast<float*>(dynamic_shared_memory());
  seen[0] = *shared;
  *shared = 1;
  copy_async(shared, source);
  seen[1] = *shared;
  wait_for_copies();
  seen[2] = *shared;
}

TEST(Emulator, PoisonsSharedMemoryAndDeliversCopiesLate) {
  std::array<float, 3> seen{};
  alignas(16) const std::array<float, 4> source{7};
  launch(watch_copy, {2, 1, 16}, Context(0), seen.data(), source.data());
  EXPECT_THAT(seen, testing::ElementsAre(testing::IsNan(), testing::IsNan(), 7));
}

TEST(Emulator, RefusesMoreSharedMemoryThanEveryGpuHas) {
  EXPECT_THROW(launch(load_rows, {1, 1, 100 * 1024}, Context(0), 16), std::runtime_error);
}

TEST(EmulatorDeathTest, HidesDeviceMemoryFromHostCode) {
  const auto backend = evs_gpu_module()->open(0);
  const auto memory = backend->allocate(sizeof(float));
  EXPECT_DEATH(std::exit(static_cast<int>(*static_cast<volatile float*>(memory.get()))), "SEGV");
}

}  // namespace
}  // namespace evs::cuda
