#pragma once

#include <vector>

#include "evs/config.h"
#include "host/config/request.h"

namespace evs {

/// Every run of the request, in order, with the last axis varying fastest. All are checked.
std::vector<Config> resolve_runs(const Request& request);

/// Throws InputError unless the request is for exactly one run.
Config resolve_one(const Request& request);

/// Reads back what config_to_json wrote. Settings added since then take their defaults.
Config config_from_json(const nlohmann::ordered_json& json, const std::string& source);

/// `base`, with the request's settings laid over it.
Config overridden(const Config& base, const Request& request);

}  // namespace evs
