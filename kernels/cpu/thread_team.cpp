#include "kernels/cpu/thread_team.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>

#include "kernels/cpu/cores.h"

namespace evs::cpu {
namespace {

/// It spans the gaps between a step's operations, and is short beside the time slice of whatever
/// else wants the core.
constexpr std::chrono::microseconds kSpinning{50};

/// Waits until ready(state), and says in `sleeping` when it needs to be woken for that.
/// std::atomic::wait yields the core first, and a busy machine keeps it for a whole time slice.
template <class Ready>
void wait_until(std::atomic<int>& state, std::atomic<bool>& sleeping, const Ready& ready) {
  while (!ready(state)) {
    const auto end = std::chrono::steady_clock::now() + kSpinning;
    do {
      for (int i = 0; i < 64; ++i) {
        if (ready(state)) return;
        _mm_pause();
      }
    } while (std::chrono::steady_clock::now() < end);
    sleeping = true;
    if (const int seen = state; !ready(seen))
      syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, seen, nullptr);
    sleeping = false;
  }
}

void announce(std::atomic<int>& state, int value, const std::atomic<bool>& sleeping) {
  state = value;
  if (sleeping) syscall(SYS_futex, &state, FUTEX_WAKE_PRIVATE, 2);
}

}  // namespace

ThreadTeam::~ThreadTeam() {
  for (Seat& seat : seats_) announce(seat.state, kClosed, seat.sleeping);
}

void ThreadTeam::take(int index) {
  Seat& seat = seats_[index];
  int offered = kOffered;
  if (seat.state != kOffered || !seat.state.compare_exchange_strong(offered, kTaken)) return;
  seat.job.run_share(index);
  announce(seat.state, kIdle, seat.awaited);
}

void ThreadTeam::serve(int index) {
  Seat& seat = seats_[index];
  while (seat.state != kClosed) {
    wait_until(seat.state, seat.sleeping, [](int s) { return s == kOffered || s == kClosed; });
    take(index);
  }
}

void ThreadTeam::share_out(const Job& job) {
  if (job.shares <= 1) return job.run(job.body, 0, job.tasks);
  while (std::ssize(workers_) + 1 < job.shares) {
    const int index = static_cast<int>(workers_.size()) + 1;
    workers_.push_back(start_thread([this, index] { serve(index); }));
  }
  for (int i = 1; i < job.shares; ++i) {
    seats_[i].job = job;
    announce(seats_[i].state, kOffered, seats_[i].sleeping);
  }
  job.run_share(0);
  // The caller does not wait for a thread that has found no core yet.
  for (int i = 1; i < job.shares; ++i) take(i);
  for (int i = 1; i < job.shares; ++i)
    wait_until(seats_[i].state, seats_[i].awaited, [](int s) { return s == kIdle; });
}

}  // namespace evs::cpu
