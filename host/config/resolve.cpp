#include "host/config/resolve.h"

#include <fmt/format.h>

#include <algorithm>

#include "evs/error.h"
#include "host/models/model.h"

namespace evs {
namespace {

/// The assignments that no later one overrides.
std::vector<const Assignment*> in_force(const Branch& branch) {
  std::vector<const Assignment*> kept;
  for (const Assignment& assignment : branch) {
    std::erase_if(kept, [&](const Assignment* earlier) { return earlier->key == assignment.key; });
    kept.push_back(&assignment);
  }
  return kept;
}

double run_count(const Request& request) {
  double total = 0;
  for (const Branch& branch : request.branches) {
    double runs = 1;
    for (const Assignment* axis : in_force(branch))
      runs *= static_cast<double>(axis->values.size());
    total += runs;
  }
  return total;
}

Config defaults_for(const Branch& branch) {
  const ModelType* type = &model_types().front();
  for (const Assignment& assignment : branch) {
    if (assignment.key == "model") type = &model_type(to_text(assignment.values.front()));
  }
  return Config(type->schema);
}

/// Sets every value in turn, so that a bad one is found before a grid is expanded.
void try_values(Config& config, const Assignment& assignment) {
  try {
    for (const Value& value : assignment.values) config.set(assignment.key, value);
  } catch (const InputError& error) {
    if (assignment.source.empty()) throw;
    throw InputError(assignment.source + ": " + error.what());
  }
}

std::vector<Config> expand(Config base, const Branch& branch) {
  for (const Assignment& assignment : branch) try_values(base, assignment);
  std::vector<Config> runs{base};
  for (const Assignment* axis : in_force(branch)) {
    if (axis->values.size() == 1) continue;
    std::vector<Config> wider;
    for (const Config& run : runs) {
      for (const Value& value : axis->values) wider.emplace_back(run).set(axis->key, value);
    }
    runs = std::move(wider);
  }
  return runs;
}

const Branch& only_branch(const Request& request) {
  if (run_count(request) == 1) return request.branches.front();
  throw InputError(fmt::format("this configuration is a grid of {:.0f} runs: use `evs_cuda sweep`",
                               run_count(request)));
}

}  // namespace

std::vector<Config> resolve_runs(const Request& request) {
  require_run_count(run_count(request));
  std::vector<Config> runs;
  for (const Branch& branch : request.branches) {
    std::ranges::move(expand(defaults_for(branch), branch), std::back_inserter(runs));
  }
  return runs;
}

Config resolve_one(const Request& request) {
  return overridden(defaults_for(only_branch(request)), request);
}

Config overridden(const Config& base, const Request& request) {
  return expand(base, only_branch(request)).front();
}

Config config_from_json(const nlohmann::ordered_json& json, const std::string& source) {
  return resolve_one(request_from_json(json, source));
}

Config resolve_config(const std::vector<std::string>& configs,
                      const std::vector<std::string>& settings) {
  return resolve_one(read_request(configs, settings));
}

}  // namespace evs
