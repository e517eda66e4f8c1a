#pragma once

// Whether training achieved anything. A finite loss does not show that.

#include "host/data/dataset.h"

namespace evs {

struct Verdict {
  std::string fault;  ///< empty if the model has learned
  /// Whether that makes the run a failure. A control at a learning rate of 0 and a short trial were
  /// never expected to learn, so they finish, with the fault as a caution.
  bool fatal = false;
};

/// `history` is [epochs, metrics], and `data` comes from the patches as they were loaded.
Verdict judge_training(const Config& config, const Array& history, const DataOrigin& data);

}  // namespace evs
