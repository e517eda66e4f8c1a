#pragma once

// Settings as config.json holds them.

#include "evs/config.h"
#include "host/io/json.h"

namespace evs {

Json value_to_json(const Setting& setting, const Value& value);

/// Every setting, nested by section.
Json config_to_json(const Config& config);

/// Settings that were added since it was written take the values that leave it as it was.
Config config_from_json(const Json& json, const std::string& source);

}  // namespace evs
