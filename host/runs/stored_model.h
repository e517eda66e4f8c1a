#pragma once

// From a run's files to a Model.

#include "host/runs/summary.h"

namespace evs {

/// All that it takes to encode, which is all but the fields and the history.
Model read_encoder(const RunFolder& folder, const Summary& summary);
Model read_model(const RunFolder& folder, const Summary& summary);

/// The copy of its source that a run holds, or null if its model takes none.
std::shared_ptr<const Model> own_source(const RunFolder& folder, const Config& config);

}  // namespace evs
