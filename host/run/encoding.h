#pragma once

#include "evs/run.h"
#include "host/run/summary.h"

namespace evs {

struct Encoding {
  Array responses;
  std::vector<std::string> notes;  ///< for a terminal
};

/// encode(), with what there is to say about it.
Encoding encode_with_notes(const RunFolder& folder, Array patches, const std::string& layer,
                           const Compute& compute, Preparation preparation);

}  // namespace evs
