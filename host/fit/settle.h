#pragma once

// From the settings that were asked for to those that a run really has.

#include <array>
#include <functional>

#include "evs/data.h"

namespace evs {

/// For a model that takes a source: that source's settings, or nothing if it is yet to be trained.
/// It may rewrite the setting that names the source.
using FindSource = std::function<std::optional<Config>(Config&)>;

/// Fills in what the data and any source decide, and the length of an epoch. A setting that the
/// user gave is never dropped: this throws InputError, with the reason, if one would have no effect
/// on any of the runs.
void settle(std::span<Config> configs, const Data& data, const FindSource& find_source);

/// What a run takes over from its source.
inline constexpr std::array kInherited{
    "data.patch_size",    "data.logarithm",       "data.halvings",         "data.filter",
    "data.variance",      "data.min_contrast",    "data.normalization",    "data.window",
    "data.scale",         "data.transfer",        "data.cone_compression", "data.colour",
    "data.white_balance", "data.colour_whitening"};
inline bool is_inherited(const std::string& key) { return std::ranges::contains(kInherited, key); }

/// Throws InputError unless a run with these settings has tensors like those of the run that it
/// starts from.
void require_same_network(const Config& config, const Config& init);

/// Throws InputError, with that name for the model, unless it can be a source.
void require_simple_cells(const Config& source, const std::string& name);

}  // namespace evs
