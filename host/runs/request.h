#pragma once

// What a user asked for, before it is checked: from presets, files, names and --set.

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "evs/config.h"

namespace evs {

/// A key and the value it is given, or the values of one axis of a grid.
struct Assignment {
  std::string key;
  std::vector<Value> values;
  std::string source;             ///< the file or preset, for messages; empty for the command line
  Origin origin = Origin::kUser;  ///< a preset's values count as defaults
  /// The values as they were typed, if they were. A folder may be named `01` or `true`.
  std::vector<std::string> typed;
};

/// One grid. Where a key appears twice, the later one holds.
using Branch = std::vector<Assignment>;

/// The union of its grids: a configuration's "runs" adds a branch for each entry.
struct Request {
  std::vector<Branch> branches{{}};

  /// Lays `later` over every branch.
  void add(const Request& later);
};

constexpr size_t kMostRuns = 100'000;

/// Throws InputError for more than kMostRuns.
void require_run_count(double runs);

Request read_request(const std::vector<std::string>& configs,
                     const std::vector<std::string>& settings);
Request request_from_json(const nlohmann::ordered_json& json, const std::string& source);

struct Preset {
  std::string name;
  std::string description;
};
std::vector<Preset> presets();

}  // namespace evs
