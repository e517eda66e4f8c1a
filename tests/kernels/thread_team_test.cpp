#include "kernels/cpu/thread_team.h"

#include <gtest/gtest.h>
#include <omp.h>

#include "host/engine/arena.h"
#include "kernels/cpu/backend.h"

namespace evs::cpu {
namespace {

/// There are more threads than cores, and pauses in which they fall asleep.
TEST(ThreadTeam, DoesEveryTaskOnceBeforeItReturns) {
  ThreadTeam team(7);
  for (int round = 0; round < 3000; ++round) {
    std::vector<int> done(round % 23);
    team.for_each(round % 23, [&](int task) { ++done[task]; });
    ASSERT_EQ(std::ranges::count(done, 1), std::ssize(done));
    if (round % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

TEST(ThreadTeam, RunsItsSharesAtTheSameTime) {
  ThreadTeam team(3);
  std::atomic<int> arrived = 0;
  team.for_each(3, [&](int /*task*/) {
    for (++arrived; arrived < 3;) std::this_thread::yield();
  });
  EXPECT_EQ(arrived, 3);
}

TEST(ThreadTeam, LeavesTheCallersOpenMpAsItWas) {
  const int before = omp_get_max_threads();
  omp_set_num_threads(5);
  const auto backend = make_backend(2);
  Arena arena(*backend, 1);
  backend->run(Matmul{arena.matrix(64, 64), arena.matrix(64, 64), arena.matrix(64, 64)});
  EXPECT_EQ(omp_get_max_threads(), 5);
  omp_set_num_threads(before);
}

}  // namespace
}  // namespace evs::cpu
