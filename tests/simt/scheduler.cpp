#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include <boost/context/detail/fcontext.hpp>
#include <vector>

#include "tests/simt/machine.h"
#include "tests/simt/simt.h"

namespace simt {

uint3 thread_index;
uint3 block_index;

namespace {

// Boost's bare context switch, because its fiber class cannot tell AddressSanitizer about stacks.
namespace context = boost::context::detail;

constexpr int kWarp = 32;
constexpr size_t kStackBytes = size_t{64} << 10U;

struct Stack {
  const void* bottom = nullptr;
  size_t bytes = 0;
};

context::transfer_t jump(context::fcontext_t to, [[maybe_unused]] const Stack& stack) {
#ifdef __SANITIZE_ADDRESS__
  void* fake_stack = nullptr;
  __sanitizer_start_switch_fiber(&fake_stack, stack.bottom, stack.bytes);
#endif
  return context::jump_fcontext(to, nullptr);
}

/// Call on arriving from a jump. Returns the stack that was left.
Stack arrive() {
  Stack left;
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(nullptr, &left.bottom, &left.bytes);
#endif
  return left;
}

enum class State : uint8_t { kAtShuffle, kAtBarrier, kDone };

/// One CUDA thread. It runs one kernel after another on the same stack.
struct Fiber {
  std::vector<char> stack = std::vector<char>(kStackBytes);
  context::fcontext_t resume_point = nullptr;
  State state = State::kDone;
  int line = 0;  ///< of the barrier or shuffle at which it waits
  unsigned mask = 0;
  int lane_mask = 0;
  float offered = 0;
  float received = 0;
};

std::vector<Fiber> fibers;
Fiber* running = nullptr;
const std::function<void()>* running_kernel = nullptr;
context::fcontext_t scheduler = nullptr;
Stack scheduler_stack;

void pause(State state, int line) {
  running->state = state;
  running->line = line;
  scheduler = jump(scheduler, scheduler_stack).fctx;
  scheduler_stack = arrive();
}

void fiber_main(context::transfer_t from) {
  scheduler = from.fctx;
  scheduler_stack = arrive();
  while (true) {
    (*running_kernel)();
    pause(State::kDone, 0);
  }
}

void resume(int thread) {
  running = &fibers[thread];
  thread_index = {static_cast<unsigned>(thread), 0, 0};
  const context::fcontext_t paused =
      jump(running->resume_point, {running->stack.data(), kStackBytes}).fctx;
  arrive();
  running->resume_point = paused;
}

int in_order(int i, int count) { return reverse_order() ? count - 1 - i : i; }

void require_together(int first, int count) {
  for (int i = first; i < first + count; ++i) {
    if (fibers[i].state == fibers[first].state && fibers[i].line == fibers[first].line) continue;
    require(false, "threads diverged around the barrier or shuffle at line " +
                       std::to_string(std::max(fibers[i].line, fibers[first].line)));
  }
}

/// A warp runs as far as it can before the next one starts: lockstep would hide missing barriers.
void run_warp(int first) {
  while (true) {
    for (int lane = 0; lane < kWarp; ++lane) resume(first + in_order(lane, kWarp));
    require_together(first, kWarp);
    if (fibers[first].state != State::kAtShuffle) return;
    for (int lane = 0; lane < kWarp; ++lane) {
      Fiber& fiber = fibers[first + lane];
      if (fiber.mask != ~0U || fiber.lane_mask >= kWarp)
        require(false, "a shuffle must span one full warp");
      fiber.received = fibers[first + (lane ^ fiber.lane_mask)].offered;
    }
  }
}

void run_block(int threads) {
  do {
    for (int warp = 0; warp < threads / kWarp; ++warp)
      run_warp(in_order(warp, threads / kWarp) * kWarp);
    require_together(0, threads);
  } while (fibers[0].state == State::kAtBarrier);
}

void run_grid(dim3 grid, int threads, const std::function<void()>& kernel) {
  fibers.resize(std::max<size_t>(fibers.size(), threads));
  for (Fiber& fiber : fibers) {
    // One that is not done was left in the middle of a faulty kernel.
    if (fiber.resume_point != nullptr && fiber.state == State::kDone) continue;
    fiber.stack = std::vector<char>(kStackBytes);
    fiber.resume_point =
        context::make_fcontext(fiber.stack.data() + kStackBytes, kStackBytes, fiber_main);
    fiber.state = State::kDone;
  }
  running_kernel = &kernel;
  const auto blocks = static_cast<int>(grid.x * grid.y);
  for (int i = 0; i < blocks; ++i) {
    const auto block = static_cast<unsigned>(in_order(i, blocks));
    block_index = {block % grid.x, block / grid.x, 0};
    run_block(threads);
  }
}

}  // namespace

void sync_threads(int line) { pause(State::kAtBarrier, line); }

float shuffle_xor(unsigned mask, float value, int lane_mask, int line) {
  running->mask = mask;
  running->lane_mask = lane_mask;
  running->offered = value;
  pause(State::kAtShuffle, line);
  return running->received;
}

void launch(dim3 grid, int threads, cudaStream_t stream, std::function<void()> kernel) {
  require(grid.x >= 1 && grid.y >= 1 && grid.y <= 65535 && grid.z == 1,
          "the grid is empty or too large");
  require(threads % kWarp == 0 && threads <= 1024, "a block must be 1 to 32 whole warps");
  enqueue_launch(stream, [=, kernel = std::move(kernel)] { run_grid(grid, threads, kernel); });
}

}  // namespace simt
