#include "host/runs/request.h"

#include <fmt/format.h>

#include <charconv>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/io/json.h"
#include "host/io/resources.h"
#include "host/models/evsnet/thesis_name.h"

namespace evs {
namespace {

constexpr std::string_view kPresetFolder = "configs/";

Request just(Assignment assignment) { return {{{std::move(assignment)}}}; }

Request marked(Request request, Origin origin) {
  for (Branch& branch : request.branches) {
    for (Assignment& assignment : branch) assignment.origin = origin;
  }
  return request;
}

Value to_value(const Json& json, const std::string& key, const std::string& source) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number()) return json.get<double>();
  if (json.is_string()) return json.get<std::string>();
  if (key == "stages")
    throw InputError(source + R"(: stages needs one text, such as "retina,v1,v2")");
  throw InputError(fmt::format("{}: {} needs one number, word or truth value{}", source, key,
                               json.is_array() ? "; a list of values belongs in \"grid\"" : ""));
}

std::vector<Value> to_axis(const Json& json, const std::string& key, const std::string& source) {
  if (!json.is_array() || json.empty()) {
    throw InputError(fmt::format("{}: the grid's {} needs a list of values", source, key));
  }
  std::vector<Value> values;
  for (const Json& item : json) values.push_back(to_value(item, key, source));
  return values;
}

/// Nested sections and dotted keys mean the same.
// NOLINTNEXTLINE(misc-no-recursion): parse_json limits the depth
void flatten(Branch& out, const Json& json, const std::string& key, bool axes,
             const std::string& source) {
  if (json.is_object()) {
    for (const auto& item : json.items()) {
      flatten(out, item.value(), key.empty() ? item.key() : key + "." + item.key(), axes, source);
    }
  } else if (std::ranges::contains(out, key, &Assignment::key)) {
    throw InputError(fmt::format("{} sets {} twice", source, key));
  } else if (out.size() == 1000) {
    throw InputError(source + " has more than 1000 settings");
  } else {
    out.push_back({key,
                   axes ? to_axis(json, key, source) : std::vector{to_value(json, key, source)},
                   source});
  }
}

Request flattened(const Json& json, bool axes, const std::string& source) {
  if (!json.is_object()) {
    throw InputError(fmt::format("{}: {} must be a JSON object, in braces", source,
                                 axes ? "\"grid\"" : "a configuration"));
  }
  Request request;
  flatten(request.branches[0], json, "", axes, source);
  return request;
}

/// A preset or a thesis-style name.
// NOLINTNEXTLINE(misc-no-recursion): presets may list other presets, and none lists itself
std::optional<Request> built_in(const std::string& name) {
  const auto found = resources().find(fmt::format("{}{}.json", kPresetFolder, name));
  if (found != resources().end())
    return marked(request_from_json(parse_json(found->second, name), name), Origin::kDefault);
  if (!looks_like_thesis_name(name)) return std::nullopt;
  Request request;
  for (const auto& [key, value] : parse_thesis_name(name))
    request.branches[0].push_back({key, {value}, name});
  return request;
}

// NOLINTNEXTLINE(misc-no-recursion)
Request listed_runs(const Json& runs, const std::string& source) {
  if (!runs.is_array() || runs.empty())
    throw InputError(source + ": \"runs\" needs a list of runs");
  require_run_count(static_cast<double>(runs.size()));
  Request all;
  all.branches.clear();
  for (const Json& run : runs) {
    const auto one = run.is_string() ? built_in(run) : request_from_json(run, source);
    if (!one) {
      throw InputError(fmt::format("{}: the run {} is neither a preset nor a thesis-style name",
                                   source, dump_json(run)));
    }
    all.branches.append_range(one->branches);
    require_run_count(static_cast<double>(all.branches.size()));
  }
  return all;
}

Request read_config(const std::string& argument) {
  if (argument.starts_with('{'))
    return request_from_json(parse_json(argument, "the settings"), "the settings");
  const bool is_file = fs::exists(argument) && !fs::is_directory(argument);
  // A file may be named after its model, but a preset's name always means the preset.
  if (!is_file || !looks_like_thesis_name(argument)) {
    if (auto request = built_in(argument)) return *request;
  }
  if (is_file) return request_from_json(read_json(argument), argument);
  if (fs::is_directory(argument)) {
    throw InputError(argument + " is a folder, not a configuration; images go after --data");
  }
  std::vector<std::string> names;
  for (const Preset& preset : presets()) names.push_back(preset.name);
  throw InputError(
      fmt::format("\"{}\" is not a file, a preset or a thesis-style name; the nearest "
                  "preset is \"{}\"",
                  argument, nearest(argument.substr(0, 100), names)));
}

std::string unquoted(const std::string& text) {
  const bool quoted = text.size() >= 2 && text.front() == '"' && text.back() == '"';
  return quoted ? text.substr(1, text.size() - 2) : text;
}

Value parse_value(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  double number = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, number);
  if (parsed.ec == std::errc{} && parsed.ptr == end) return number;
  return unquoted(text);
}

void add_typed(Assignment& assignment, const std::string& text) {
  assignment.values.push_back(parse_value(text));
  assignment.typed.push_back(unquoted(text));
}

std::string trimmed(const std::string& text, const char* padding = " \t") {
  const size_t first = text.find_first_not_of(padding);
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(padding) + 1 - first);
}

/// KEY=VALUE, or grid.KEY=A,B,C with or without brackets.
Request read_setting(const std::string& setting) {
  constexpr std::string_view kGrid = "grid.";
  const size_t equals = setting.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("--set needs KEY=VALUE, not \"{}\"", setting));
  }
  const std::string key = trimmed(setting.substr(0, equals));
  const std::string text = trimmed(setting.substr(equals + 1));
  if (!key.starts_with(kGrid)) {
    Assignment one{key};
    add_typed(one, text);
    return just(one);
  }

  Assignment axis{key.substr(kGrid.size()), {}, ""};
  const std::string list = trimmed(text, "[]") + ",";
  for (size_t at = 0; at < list.size(); at = list.find(',', at) + 1) {
    add_typed(axis, trimmed(list.substr(at, list.find(',', at) - at)));
  }
  return just(axis);
}

}  // namespace

void require_run_count(double runs) {
  if (runs <= kMostRuns) return;
  throw InputError(fmt::format("the grid has {:.0f} runs, and the limit is {}", runs, kMostRuns));
}

void Request::add(const Request& later) {
  require_run_count(static_cast<double>(branches.size() * later.branches.size()));
  std::vector<Branch> crossed;
  for (const Branch& first : branches) {
    for (const Branch& second : later.branches) {
      Branch& both = crossed.emplace_back(first);
      both.append_range(second);
    }
  }
  branches = std::move(crossed);
}

// NOLINTNEXTLINE(misc-no-recursion)
Request request_from_json(const Json& json, const std::string& source) {
  Json plain = json;
  if (plain.is_object()) {
    for (const char* key : {"description", "runs", "grid"}) plain.erase(key);
  }
  Request request = flattened(plain, false, source);
  const auto sets = [&](const char* key) {
    return std::ranges::contains(request.branches[0], key, &Assignment::key);
  };
  // The data decides both, so the runs of a stored sweep share them whatever their models.
  const bool is_record = sets("data.source") && sets("data.channels");
  if (json.contains("runs")) request.add(listed_runs(json["runs"], source));
  if (is_record) request = marked(std::move(request), Origin::kRecord);
  if (json.contains("grid")) request.add(flattened(json["grid"], true, source));
  return request;
}

Request read_request(const std::vector<std::string>& configs,
                     const std::vector<std::string>& settings) {
  Request request;
  for (const std::string& config : configs) request.add(read_config(config));
  for (const std::string& setting : settings) request.add(read_setting(setting));
  return request;
}

std::vector<Preset> presets() {
  std::vector<Preset> found;
  for (const auto& [path, text] : resources()) {
    if (!path.starts_with(kPresetFolder)) continue;
    const std::string name = fs::path(path).stem().string();
    found.push_back({name, parse_json(text, name).at("description")});
  }
  return found;
}

}  // namespace evs
