#pragma once

// A model that is built on another has the setting `source`. Its run holds a copy of that run, and
// of any weights that `init` names, so it goes on working when those are moved.

#include "host/fit/settle.h"
#include "host/runs/open_run.h"
#include "host/runs/train_run.h"

namespace evs {

/// For settle(): checks the run that `source` names, and makes that path absolute.
FindSource source_finder(const KnownRuns& known);

/// Gives the run the copies that it lacks. If no source is named, the default one is trained.
void provide_basis(OpenRun& run, const Data& data, const Compute& compute, const KnownRuns& known,
                   Observer& observer);

}  // namespace evs
