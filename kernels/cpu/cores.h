#pragma once

#include <thread>

namespace evs::cpu {

/// The cores that this process may use, or as many as OMP_NUM_THREADS says.
int core_count();

/// oneDNN brings OpenMP into the process. With OMP_PROC_BIND or OMP_PLACES set, OpenMP binds every
/// thread that it did not start itself to its first place, and new threads and programs inherit
/// that. This lets the calling thread run on all of OpenMP's places again.
void use_all_places();

/// A thread that may run on any of the cores.
template <class Work>
std::jthread start_thread(Work work) {
  return std::jthread([work] {
    use_all_places();
    work();
  });
}

}  // namespace evs::cpu
