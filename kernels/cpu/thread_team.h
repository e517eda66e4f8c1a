#pragma once

// How CPU kernels share work between threads. Sums are formed over fixed blocks of rows and added
// in a fixed order, so they do not depend on the number of threads.

#include <xmmintrin.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <thread>
#include <vector>

#include "kernels/view.h"

// Compiles a loop for AVX-512, AVX2 and plain x86-64; the loader picks one for the running CPU.
#ifdef __clang__
#define EVS_VECTORIZED
#else
#define EVS_VECTORIZED [[gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#endif

namespace evs::cpu {

/// Adam's moments of a silent unit decay into denormals, which are many times slower.
class FlushDenormals {
 public:
  FlushDenormals() { _mm_setcsr(saved_ | kFlushToZero | kDenormalsAreZero); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned kFlushToZero = 0x8000;
  static constexpr unsigned kDenormalsAreZero = 0x0040;
  unsigned saved_ = _mm_getcsr();
};

/// A block of one model's rows.
struct Rows {
  int model;
  int first;
  int end;
};

/// The caller and threads of the team's own. They are not OpenMP's, which spin for milliseconds at
/// each barrier unless the environment says otherwise, and so make training 20 times slower when
/// other work shares the cores.
class ThreadTeam {
 public:
  static constexpr int kBlockRows = 16;

  explicit ThreadTeam(int threads) : threads_(threads), seats_(threads) {}
  ~ThreadTeam();
  ThreadTeam(const ThreadTeam&) = delete;
  ThreadTeam& operator=(const ThreadTeam&) = delete;

  [[nodiscard]] int threads() const { return threads_; }

  /// Calls body(task) for each task. A thread gets the same contiguous share every time, so the
  /// rows that it wrote in one operation are in its own cache for the next.
  template <class Body>
  void for_each(int tasks, const Body& body) {
    const auto run = [](const void* function, int first, int end) {
      const FlushDenormals flush;
      for (int task = first; task < end; ++task) (*static_cast<const Body*>(function))(task);
    };
    share_out({run, &body, tasks, std::min(tasks, threads_)});
  }

  template <class Body>
  void for_rows(int model, int rows, const Body& body) {
    for_each(ceil_div(rows, kBlockRows), [&](int block) {
      body(Rows{model, block * kBlockRows, std::min(rows, (block + 1) * kBlockRows)});
    });
  }

  /// Calls body(rows, sums) for each block, with `width` zeros to add to, and returns their totals.
  template <class Body>
  std::vector<float> sum_rows(int model, int rows, int width, const Body& body) {
    const size_t pitch = round_up(width, 16) + 16;  // blocks never share a cache line
    const size_t blocks = ceil_div(rows, kBlockRows);
    partial_.resize(std::max(partial_.size(), blocks * pitch));
    for_rows(model, rows, [&](const Rows& block) {
      float* sums = partial_.data() + block.first / kBlockRows * pitch;
      std::fill_n(sums, width, 0.0F);
      body(block, sums);
    });
    std::vector<float> totals(width);
    for (size_t block = 0; block < blocks; ++block) {
      const float* sums = partial_.data() + block * pitch;
#pragma omp simd
      for (int i = 0; i < width; ++i) totals[i] += sums[i];
    }
    return totals;
  }

 private:
  struct Job {
    void (*run)(const void* body, int first, int end) = nullptr;
    const void* body = nullptr;
    int tasks = 0;
    int shares = 0;

    void run_share(int share) const noexcept {
      const auto edge = [&](int i) { return i * (tasks / shares) + std::min(i, tasks % shares); };
      run(body, edge(share), edge(share + 1));
    }
  };

  enum State : uint8_t { kIdle, kOffered, kTaken, kClosed };

  /// How a share passes to one thread and back. Each has a cache line to itself.
  struct alignas(64) Seat {
    std::atomic<int> state = kIdle;
    std::atomic<bool> sleeping = false;  ///< its thread waits for an offer
    std::atomic<bool> awaited = false;   ///< the caller waits for its thread
    Job job;
  };

  void share_out(const Job& job);
  void serve(int index);
  /// Does the seat's share, unless the other side has taken it.
  void take(int index);

  int threads_;
  std::vector<float> partial_;
  std::vector<Seat> seats_;
  std::vector<std::jthread> workers_;  // last, so that they end before the rest is destroyed
};

}  // namespace evs::cpu
