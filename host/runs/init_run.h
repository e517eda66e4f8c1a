#pragma once

// init=RUN: a new run that starts from another's weights.

#include "host/runs/request.h"
#include "host/runs/train_run.h"

namespace evs {

/// What the options ask for. Each grid that has an `init` is laid over that run's own settings.
Request request_of(const TrainOptions& options, const Held& held);

/// The data that was given. If none was, runs with an `init` go on with that run's own.
Data data_for_new_runs(const TrainOptions& options, const Held& held,
                       std::span<const Config> configs);

/// Throws InputError if the settled run has an `init` whose weights do not fit it.
void require_fitting_init(const Config& config, const KnownRuns& known);

}  // namespace evs
