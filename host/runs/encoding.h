#pragma once

#include "evs/run.h"
#include "host/runs/summary.h"

namespace evs {

struct Encoding {
  Array responses;
  std::vector<std::string> notes;  ///< for a terminal
};

/// encode(), with what there is to say about it.
Encoding encode_with_notes(const RunFolder& folder, Array patches, const std::string& layer,
                           const Compute& compute, Preparation preparation);

/// A file of patches or signals for a run with these settings. It is read as the run's own would
/// be.
Array read_inputs(const fs::path& path, const Config& config);

}  // namespace evs
