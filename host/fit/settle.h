#pragma once

// From the settings that were asked for to those that a run really has.

#include <span>

#include "host/data/source.h"

namespace evs {

/// Fills in what the data and any source decide, and the length of an epoch. A setting that the
/// user gave is never dropped: this throws InputError, with the reason, if one would have no effect
/// on any of the runs.
void settle(std::span<Config> configs, const DataSource& data);

inline void settle(Config& config, const DataSource& data) { settle(std::span(&config, 1), data); }

}  // namespace evs
