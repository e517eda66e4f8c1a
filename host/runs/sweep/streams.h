#pragma once

#include "host/fit/schedule.h"
#include "host/runs/sweep/plan.h"

namespace evs {

struct Leftovers {
  std::vector<std::string> problems;  ///< a line for each run that could not be opened
  std::vector<std::string> busy;      ///< the names of the runs that another process had
  std::map<std::string, std::shared_ptr<Run>> runs;  ///< by name, if the sweep has no folder
};

struct StreamOptions {
  double checkpoint_seconds = 0;
  std::function<void()> on_run_end;  ///< from any thread
};

/// Trains and analyses the schedule's runs, with a thread for each stream. A failure that is not
/// one run's own stops them all, at a checkpoint.
Leftovers run_schedule(const SweepPlan& plan, const Schedule& schedule,
                       const std::vector<Device>& devices, const StreamOptions& options,
                       Observer& observer);

}  // namespace evs
