#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "host/io/files.h"

namespace evs {

using Json = nlohmann::ordered_json;

/// Accepts comments and a byte-order mark. Throws InputError, naming `source`, for bad syntax, a
/// key given twice or nesting deeper than 32.
Json parse_json(std::string_view text, const std::string& source);

Json read_json(const fs::path& path);
void write_json(const fs::path& path, const Json& json);

/// Bytes that are not UTF-8, as in some file names, become U+FFFD.
std::string dump_json(const Json& json, int indent = -1);

}  // namespace evs
