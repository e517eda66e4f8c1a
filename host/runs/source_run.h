#pragma once

// Models that are built on another run have the setting `source`. Their folder holds a copy of
// that run, so they go on working when it is moved.

#include "evs/train.h"
#include "host/data/source.h"
#include "host/runs/run_folder.h"

namespace evs {

/// Whether a run takes this setting over from its source.
bool is_inherited(const std::string& key);

/// Checks the source, and takes over how it prepared its patches. Other models are left alone.
void adopt_source(Config& config);

/// Copies the source into the run's folder, or trains the default one there, unless that is done.
void provide_source(const RunFolder& folder, const Config& config, const DataSource& data,
                    const Compute& compute, Observer& observer);

}  // namespace evs
