#include "kernels/cpu/cores.h"

#include <omp.h>
#include <sched.h>

#include <future>
#include <vector>

namespace evs::cpu {

/// A new thread has OpenMP's first setting, whatever a library such as PyTorch has since made of
/// the caller's. The number of threads decides how products are rounded.
int core_count() {
  static const int count = std::async(std::launch::async, omp_get_max_threads).get();
  return count;
}

void use_all_places() {
  // Asking makes OpenMP bind this thread now, and not later in its first parallel region.
  if (omp_get_place_num() < 0) return;
  cpu_set_t cores;
  CPU_ZERO(&cores);
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    for (const int id : ids) CPU_SET(id, &cores);
  }
  sched_setaffinity(0, sizeof cores, &cores);
}

}  // namespace evs::cpu
