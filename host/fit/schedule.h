#pragma once

// Which runs train together, and how many groups of them at a time.

#include <vector>

#include "evs/config.h"
#include "host/engine/device.h"

namespace evs {

struct PlannedRun {
  std::string name;
  Config config;
  int epochs_done = 0;
  bool is_over = false;  ///< it needs no more work
};

struct CohortPlan {
  std::vector<PlannedRun> runs;
  /// Copies of its first run fill it up to this. A GPU's rounding depends on a cohort's width, so
  /// the width comes from the whole grid, and a resumed sweep keeps it however few runs are left.
  int width = 1;
};

struct Schedule {
  /// Of the runs that are not over, in the order in which streams take them. Those on one data set
  /// adjoin, and the largest models come first.
  std::vector<CohortPlan> cohorts;
  int streams = 0;        ///< on each device; on the CPU, cores
  double peak_bytes = 0;  ///< on each device
};

/// 0 leaves the choice open.
struct Concurrency {
  int cohort = 0;
  int streams = 0;
};

/// Of a cohort with that many members like this one, and its patches.
double cohort_bytes(const Config& config, int members);
/// Throws InputError unless the device has that many free.
void require_room(double bytes, const Device& device);

/// The free memory in which the largest of these models can train.
double least_memory(const std::vector<Config>& configs);

/// `memory` is what each device has free. Throws InputError if one model does not fit in it.
Schedule make_schedule(const std::vector<PlannedRun>& runs, const std::vector<Device>& devices,
                       double memory, Concurrency wanted);

}  // namespace evs
