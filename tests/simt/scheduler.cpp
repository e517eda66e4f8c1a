#include "tests/simt/scheduler.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

#include <boost/context/detail/fcontext.hpp>
#include <exception>
#include <map>
#include <memory>
#include <utility>

#include "tests/simt/machine.h"
#include "tests/simt/simt.h"

namespace simt {

uint3 thread_index;
uint3 block_index;

namespace {

// Boost's bare context switch, because its fiber class cannot tell AddressSanitizer about stacks.
namespace context = boost::context::detail;

// The odd part keeps the lanes' stacks out of each other's sets in the cache.
constexpr size_t kStackBytes = (size_t{96} << 10U) + 448;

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

enum class State : uint8_t { kWithWarp, kAtBarrier, kAtPredecessor, kDone };

/// Where a thread waits.
struct Stop {
  State state = State::kDone;
  int line = 0;
  WarpOperation operation = nullptr;

  bool operator==(const Stop&) const = default;
};

/// One CUDA thread. It runs one kernel after another on the same stack.
struct Fiber {
  Stack stack;
  context::fcontext_t resume_point = nullptr;
  Stop stop;
  void* operands = nullptr;
  std::vector<PendingCopy> copies;
};

struct Kernel {
  dim3 grid;
  int threads;
  size_t shared_bytes;
  std::function<void()> body;

  [[nodiscard]] int blocks() const { return static_cast<int>(grid.x * grid.y); }
};

int in_order(int i, int count) { return reverse_order() ? count - 1 - i : i; }

void fiber_main(context::transfer_t from);

class Block {
 public:
  explicit Block(int threads)
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      : stacks_(std::make_unique_for_overwrite<char[]>(threads * kStackBytes)), fibers_(threads) {
    char* bottom = stacks_.get();
    for (Fiber& fiber : fibers_) {
      fiber.stack = {bottom, kStackBytes};
      bottom += kStackBytes;
      fiber.resume_point = context::make_fcontext(bottom, kStackBytes, fiber_main);
    }
  }

  void assign(const Kernel& next, int index) {
    kernel = &next;
    index_ = {index % next.grid.x, index / next.grid.x, 0};
    memory = std::vector(next.shared_bytes, std::byte{0xFF});
  }

  /// Returns false if it has stopped to wait for the previous kernel, which is only when `early`.
  bool run(bool early);

  const Kernel* kernel = nullptr;
  std::vector<std::byte> memory;

 private:
  [[nodiscard]] int threads() const { return static_cast<int>(fibers_.size()); }
  void resume(int thread);
  void run_warp(int first, bool early);
  void require_together(int first, int count) const;

  std::unique_ptr<char[]> stacks_;  // NOLINT(modernize-avoid-c-arrays)
  std::vector<Fiber> fibers_;
  uint3 index_{};
};

Block* running_block = nullptr;
Fiber* running = nullptr;
std::exception_ptr failure;  // of the running fiber, which cannot throw across its stack's edge
context::fcontext_t scheduler = nullptr;
Stack scheduler_stack;

void pause(Stop stop) {
  running->stop = stop;
  scheduler = jump(scheduler, scheduler_stack).fctx;
  scheduler_stack = arrive();
}

void fiber_main(context::transfer_t from) {
  scheduler = from.fctx;
  scheduler_stack = arrive();
  while (true) {
    try {
      running_block->kernel->body();
      if (!running->copies.empty()) require(false, "a thread never waited for its copies");
    } catch (...) {
      failure = std::current_exception();
    }
    pause({State::kDone});
  }
}

void Block::resume(int thread) {
  running = &fibers_[thread];
  thread_index = {static_cast<unsigned>(thread), 0, 0};
  const context::fcontext_t paused = jump(running->resume_point, running->stack).fctx;
  arrive();
  running->resume_point = paused;
  if (failure) std::rethrow_exception(std::exchange(failure, nullptr));
}

void Block::require_together(int first, int count) const {
  for (int i = first; i < first + count; ++i) {
    if (fibers_[i].stop == fibers_[first].stop) continue;
    require(false, "threads diverged around the barrier or warp operation at line " +
                       std::to_string(std::max(fibers_[i].stop.line, fibers_[first].stop.line)));
  }
}

/// A warp runs as far as it can before the next one starts: lockstep would hide missing barriers.
void Block::run_warp(int first, bool early) {
  const bool reverse = reverse_order();
  while (true) {
    for (int lane = 0; lane < kWarp; ++lane) resume(first + (reverse ? kWarp - 1 - lane : lane));
    require_together(first, kWarp);
    const Stop& stop = fibers_[first].stop;
    if (stop.state == State::kAtPredecessor && !early) continue;
    if (stop.state != State::kWithWarp) return;
    std::array<void*, kWarp> operands{};
    for (int lane = 0; lane < kWarp; ++lane) operands[lane] = fibers_[first + lane].operands;
    stop.operation(operands);
  }
}

bool Block::run(bool early) {
  running_block = this;
  block_index = index_;
  const int warps = threads() / kWarp;
  do {
    for (int warp = 0; warp < warps; ++warp) run_warp(in_order(warp, warps) * kWarp, early);
    require_together(0, threads());
  } while (fibers_[0].stop.state == State::kAtBarrier);
  return fibers_[0].stop.state == State::kDone;
}

/// One launch of a kernel, which a graph may repeat. A block that a fault leaves in the middle of
/// its kernel is never used again.
class Launch {
 public:
  explicit Launch(Kernel kernel) : kernel_(std::move(kernel)) {}

  /// As on a GPU, only some blocks find room beside the previous kernel: here, those at each end.
  void begin_early() {
    for (const int index : {0, kernel_.blocks() - 1}) {
      if (begun_.contains(index)) continue;
      auto block = begin(index);
      require(!block->run(true), "a dependent kernel never waited for its predecessor");
      begun_[index] = std::move(block);
    }
  }

  void finish() {
    for (int i = 0; i < kernel_.blocks(); ++i) {
      const int index = in_order(i, kernel_.blocks());
      auto begun = begun_.extract(index);
      auto block = begun ? std::move(begun.mapped()) : begin(index);
      block->run(false);
      idle().push_back(std::move(block));
    }
  }

 private:
  std::vector<std::unique_ptr<Block>>& idle() const {
    static std::map<int, std::vector<std::unique_ptr<Block>>> by_threads;
    return by_threads[kernel_.threads];
  }

  std::unique_ptr<Block> begin(int index) {
    if (idle().empty()) idle().push_back(std::make_unique<Block>(kernel_.threads));
    auto block = std::move(idle().back());
    idle().pop_back();
    block->assign(kernel_, index);
    return block;
  }

  Kernel kernel_;
  std::map<int, std::unique_ptr<Block>> begun_;
};

bool is_dependent(const cudaLaunchConfig_t& config) {
  if (config.numAttrs == 0) return false;
  require(config.numAttrs == 1 &&
              config.attrs->id == cudaLaunchAttributeProgrammaticStreamSerialization,
          "this attribute of a launch is not emulated");
  require(current_kind().architecture >= 90, "a dependent launch needs sm_90");
  return config.attrs->val.programmaticStreamSerializationAllowed != 0;
}

}  // namespace

void sync_threads(int line) { pause({State::kAtBarrier, line}); }
void wait_for_predecessor() { pause({State::kAtPredecessor}); }

void run_with_warp(WarpOperation operation, void* operands, int line) {
  running->operands = operands;
  pause({State::kWithWarp, line, operation});
}

std::span<std::byte> block_memory() { return running_block->memory; }
std::vector<PendingCopy>& pending_copies() { return running->copies; }

void launch(const cudaLaunchConfig_t& config, const void* function, std::function<void()> kernel) {
  const dim3 grid = config.gridDim;
  const auto threads = static_cast<int>(config.blockDim.x);
  require(grid.x >= 1 && grid.y >= 1 && grid.y <= 65535 && grid.z == 1,
          "the grid is empty or too large");
  require(threads % kWarp == 0 && threads <= 1024, "a block must be 1 to 32 whole warps");
  require_shared_memory(function, config.dynamicSmemBytes);
  const auto one =
      std::make_shared<Launch>(Kernel{grid, threads, config.dynamicSmemBytes, std::move(kernel)});
  std::function<void()> head_start;
  if (is_dependent(config)) head_start = [one] { one->begin_early(); };
  enqueue_launch(config.stream, [one] { one->finish(); }, head_start);
}

void run_library(cudaStream_t stream, std::function<void()> work) {
  require_not_capturing("a library call that allocates");
  enqueue_launch(stream, std::move(work));
}

}  // namespace simt
