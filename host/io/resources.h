#pragma once

#include <map>
#include <string_view>

namespace evs {

/// The presets and the report's page, style and script, by their paths in the source tree. The
/// build compiles them in, so the program needs no data folder.
const std::map<std::string_view, std::string_view>& resources();

}  // namespace evs
