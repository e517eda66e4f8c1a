#pragma once

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

#include "host/base/interruption.h"
#include "kernels/cpu/cores.h"

namespace evs {

/// Calls body(i) for i below `count`, on up to `threads` threads. If calls throw, the exception of
/// the lowest i is rethrown, so the message does not depend on timing.
template <class Body>
void parallel_for(int count, int threads, const Body& body) {
  std::mutex mutex;
  std::exception_ptr failure;
  std::atomic<int> next = 0;
  std::atomic<int> failed_at = count;
  const auto work = [&, stop = Interruption::flag()] {
    const Interruption interruption(stop);
    for (int i = next++; i < failed_at; i = next++) {
      try {
        Interruption::check();
        body(i);
      } catch (...) {
        const std::scoped_lock lock(mutex);
        if (i < failed_at) failure = std::current_exception();
        failed_at = std::min<int>(failed_at, i);
      }
    }
  };
  std::vector<std::jthread> others;
  for (int i = 1; i < std::min(count, threads); ++i) others.push_back(cpu::start_thread(work));
  work();
  others.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace evs
