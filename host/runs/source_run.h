#pragma once

// A model that is built on another has the setting `source`. Its run's folder holds a copy of that
// run, so it goes on working when the other is moved.

#include "evs/train.h"
#include "host/fit/settle.h"
#include "host/runs/run_folder.h"

namespace evs {

/// For settle(): checks the run that `source` names, and makes that path absolute.
std::optional<Config> find_source_run(Config& config);

/// Copies the source into the run's folder, or trains the default one there, unless that is done.
void provide_source(const RunFolder& folder, const Config& config, const Data& data,
                    const Compute& compute, Observer& observer);

}  // namespace evs
