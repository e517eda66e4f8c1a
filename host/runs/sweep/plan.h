#pragma once

#include "host/runs/sweep/sweep_folder.h"
#include "host/runs/train_run.h"

namespace evs {

/// What a command asks of a sweep, before any device is known.
struct SweepRequest {
  SweepFolder folder;
  Data data;
  std::vector<Config> grid;  ///< of all shards
  KnownRuns known;
};

/// Checks all that can be checked without reading pixels. Like plan_sweep, it writes nothing.
SweepRequest read_sweep_request(const SweepOptions& options, const Held& held = {});

struct SweepPlan : SweepRequest {
  std::string auto_precision;
  int shards = 1;
  std::vector<SweepRun> runs;  ///< this shard's
};

/// Names the runs and finds what is stored of them. train.precision=auto stands for `automatic` in
/// a new sweep, and in a stored one for what it stood for at first.
SweepPlan plan_sweep(SweepRequest request, const SweepOptions& options,
                     const std::string& automatic);

/// Samples every set of patches once, to be sure that it can be and that it is what the stored runs
/// had. Then adds the plan to the folder, for that many shards to work on. While the result is
/// held, other processes can see that the sweep is in progress.
std::optional<FolderLock> register_sweep(const SweepPlan& plan, int shards, int threads,
                                         Observer& observer);

}  // namespace evs
