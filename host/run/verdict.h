#pragma once

// Whether training achieved anything. A finite loss does not show that.

#include "evs/array.h"
#include "evs/config.h"

namespace evs {

struct Verdict {
  std::string fault;  ///< empty if the model has learned
  /// Whether that makes the run a failure. A control at a learning rate of 0 and a trial of a few
  /// steps were never expected to learn, so they finish, with the fault as a caution.
  bool fatal = false;
};

/// `history` is [epochs, metrics], and `sample` some of the run's validation patches.
Verdict judge_training(const Config& config, const Array& history, const Array& sample);

}  // namespace evs
