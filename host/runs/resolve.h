#pragma once

#include <vector>

#include "evs/config.h"
#include "host/runs/request.h"

namespace evs {

/// Every run of the request, in order, with the last axis varying fastest. All are checked.
std::vector<Config> resolve_runs(const Request& request, Defaults defaults = Defaults::kCurrent);

/// Throws InputError unless the request is for exactly one run.
Config resolve_one(const Request& request);

/// The distinct runs that come of laying `settings`, a grid too, over each of `bases`.
std::vector<Config> overridden_runs(const std::vector<Config>& bases,
                                    const std::vector<std::string>& settings);

/// The analysis.* settings: those of `stored`, if it is not null, and then the user's.
Config analysis_config(const std::vector<std::string>& settings, const Config* stored,
                       bool has_filters);

/// A stored run's settings, with the request's settings laid over it.
Config overridden(const Config& base, const Request& request);

/// Whether these KEY=VALUE settings name a precision. One that comes from a file, such as a GPU
/// run's config.json, is no demand: any device may repeat that run as well as it can.
bool demands_precision(const std::vector<std::string>& settings);

}  // namespace evs
