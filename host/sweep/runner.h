#pragma once

#include "host/sweep/plan.h"
#include "host/sweep/schedule.h"

namespace evs {

/// Trains and analyses the schedule's runs, with a thread for each stream. Returns a line for each
/// run that could not be opened. A failure that is not one run's own stops them all, at a
/// checkpoint.
std::vector<std::string> run_schedule(const SweepPlan& plan, const Schedule& schedule,
                                      const std::vector<Device>& devices, double checkpoint_seconds,
                                      Observer& observer);

}  // namespace evs
