#pragma once

#include "evs/sweep.h"
#include "host/sweep/folder.h"

namespace evs {

struct SweepPlan {
  SweepFolder folder;
  DataSource source;
  std::vector<Config> grid;    ///< of all shards
  std::vector<SweepRun> runs;  ///< this shard's
};

/// Checks all that can be checked without reading pixels, and writes nothing.
SweepPlan plan_sweep(const SweepOptions& options);

/// Samples every set of patches once, to be sure that it can be and that it is what the stored runs
/// had. Then adds the plan to the folder.
void register_sweep(const SweepPlan& plan, int threads, Observer& observer);

}  // namespace evs
