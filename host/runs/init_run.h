#pragma once

// init=RUN: a new run that starts from another's weights.

#include "host/runs/known_runs.h"
#include "host/runs/request.h"

namespace evs {

/// Lays each grid that has an `init` over that run's own settings, and makes its name absolute.
Request with_inherited_settings(const Request& request, const KnownRuns& known);

/// Throws InputError if the settled run has an `init` whose weights do not fit it.
void require_fitting_init(const Config& config, const KnownRuns& known);

}  // namespace evs
