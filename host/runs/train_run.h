#pragma once

// The commands that train, for a caller whose data and results may stay in memory.

#include "evs/sweep.h"
#include "host/runs/known_runs.h"
#include "host/runs/open_run.h"

namespace evs {

/// What a caller holds in memory, beside the options.
struct Held {
  std::optional<Data> data;  ///< in place of the options' paths
  KnownRuns runs;
  Measuring measuring = Measuring::kAtOnce;  ///< of a run that has no folder
};

/// train(). If `out` is empty it writes nothing, and returns the run, even one that has ended
/// without learning. Otherwise it returns null.
std::shared_ptr<Run> train_run(const TrainOptions& options, const Held& held, Observer& observer);

/// The samples that train() would learn from.
Dataset samples_for(const TrainOptions& options, const Held& held);

struct SweepResults {
  Table results;  ///< as results.csv and groups.csv
  Table groups;
  std::map<std::string, std::shared_ptr<Run>> runs;  ///< by name, if the sweep has no folder
  std::string failure;                               ///< a sentence, if any run did not finish
};

/// sweep(), which likewise writes nothing if `out` is empty. Failed runs are no exception here.
SweepResults sweep_runs(const SweepOptions& options, const Held& held, Observer& observer);

}  // namespace evs
