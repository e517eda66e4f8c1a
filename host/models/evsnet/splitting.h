#pragma once

// At a high learning rate, units of a noisy layer fall silent before they have learned anything,
// and a silent unit gets no gradient that could bring it back. So early in a short schedule each
// one is replaced by a copy of a busy unit. The two share that unit's outgoing weights, which
// leaves the network's output as it was, and their separate noise then drives them apart.

#include "host/models/evsnet/network.h"

namespace evs::evsnet {

/// Whether units are split before this epoch, which counts from 0.
bool splits_before(const Settings& settings, int epoch, int epochs);

/// Replaces some silent units in each stage of each model. It waits for the device, and returns
/// whether any weights changed.
bool split_units(const Network& net, int epoch);

}  // namespace evs::evsnet
