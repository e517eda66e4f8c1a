#pragma once

#include <atomic>
#include <exception>

namespace evs {

/// Calls body(i) for i below `count`, on up to `threads` threads. If calls throw, the exception of
/// the lowest i is rethrown, so the message does not depend on timing.
template <class Body>
void parallel_for(int count, int threads, const Body& body) {
  std::exception_ptr failure;
  std::atomic<int> failed_at = count;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (int i = 0; i < count; ++i) {
    if (i > failed_at) continue;
    try {
      body(i);
    } catch (...) {
#pragma omp critical
      if (i < failed_at) {
        failed_at = i;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace evs
