// A program that links the library may have signal handlers of its own, as Python has.

#include <gtest/gtest.h>
#include <pthread.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "host/engine/arena.h"
#include "kernels/cpu/backend.h"

namespace evs {
namespace {

std::atomic<int> handled;
std::atomic<int> off_the_stack;
std::atomic<uintptr_t> top_of_stack;

void note_where_it_runs(int /*signal*/) {
  constexpr uintptr_t kDeepest = 1 << 20;
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  if (top_of_stack - here > kDeepest) ++off_the_stack;
  ++handled;
}

TEST(Signals, AHandlerNeverRunsOnAProductsBorrowedStack) {
  const auto backend = cpu::make_backend(1);
  Arena arena(*backend, 1);
  Program products;
  for (const int transposed : {0, 1, 2}) {
    products.emplace_back(Matmul{.c = arena.matrix(256, 256),
                                 .a = arena.matrix(256, 256),
                                 .b = arena.matrix(256, 256),
                                 .transpose_a = transposed == 1,
                                 .transpose_b = transposed == 2});
  }
  top_of_stack = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  const auto previous = std::signal(SIGUSR2, note_where_it_runs);
  std::jthread sender([target = pthread_self()](const std::stop_token& token) {
    while (!token.stop_requested()) {
      pthread_kill(target, SIGUSR2);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  });
  while (handled < 500) backend->run_all(products);
  sender = {};
  std::signal(SIGUSR2, SIG_IGN);  // which drops any that is still pending
  std::signal(SIGUSR2, previous);
  EXPECT_EQ(off_the_stack, 0);
}

}  // namespace
}  // namespace evs
