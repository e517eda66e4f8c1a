#pragma once

#include "host/fit/schedule.h"
#include "host/runs/sweep/plan.h"

namespace evs {

/// How long the schedule's training would take, from a few steps of some of its cohorts. It leaves
/// out the analysis.
double estimate_training_seconds(const SweepPlan& plan, const Schedule& schedule,
                                 const std::vector<Device>& devices);

}  // namespace evs
