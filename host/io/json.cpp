#include "host/io/json.h"

#include <fmt/format.h>

#include <set>
#include <vector>

#include "evs/error.h"

namespace evs {

Json parse_json(std::string_view text, const std::string& source) {
  constexpr int kDeepest = 32;
  std::vector<std::set<std::string>> keys;  // of each open object
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    using Event = Json::parse_event_t;
    if (depth > kDeepest) {
      throw InputError(fmt::format("{} is nested more than {} deep", source, kDeepest));
    }
    if (event == Event::object_start) keys.emplace_back();
    if (event == Event::object_end) keys.pop_back();
    if (event == Event::key && !keys.back().insert(parsed.get<std::string>()).second) {
      throw InputError(fmt::format("{} gives the key {} twice", source, parsed.dump()));
    }
    return true;
  };
  try {
    return Json::parse(text, watch, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();  // starts with a code in brackets
    throw InputError(fmt::format("{} is not valid UTF-8 JSON: {}", source,
                                 reason.substr(reason.find("] ") + 2)));
  }
}

Json read_json(const fs::path& path) {
  constexpr uintmax_t kLargest = 64'000'000;
  if (fs::is_regular_file(path) && fs::file_size(path) > kLargest) {
    throw InputError(fmt::format("{} is larger than 64 MB, the limit for JSON", path.string()));
  }
  return parse_json(read_file(path), path.string());
}

void write_json(const fs::path& path, const Json& json) {
  write_file(path, dump_json(json, 2) + "\n");
}

std::string dump_json(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace evs
