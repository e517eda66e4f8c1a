#include "host/config/resolve.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "evs/error.h"
#include "host/config/schema.h"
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
  std::set<std::string> models;
  for (const Assignment& assignment : branch) {
    if (assignment.key != "model") continue;
    for (const Value& value : assignment.values) models.insert(model_type(to_text(value)).name);
  }
  if (models.size() > 1) {
    throw InputError(
        fmt::format("a run has one model, not {}; a sweep can list several under \"runs\"",
                    fmt::join(models, " and ")));
  }
  return Config((models.empty() ? model_types().front() : model_type(*models.begin())).schema);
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

std::vector<Config> overridden_runs(const std::vector<Config>& bases,
                                    const std::vector<std::string>& settings) {
  const Request request = read_request({}, settings);
  const Branch& branch = request.branches.front();
  std::vector<Config> runs;
  std::set<std::string> seen;
  for (Config base : bases) {
    for (const Assignment& assignment : branch) try_values(base, assignment);
    if (!seen.insert(base.canonical()).second) continue;
    require_run_count(static_cast<double>(runs.size()) + run_count(request));
    std::ranges::move(expand(base, branch), std::back_inserter(runs));
  }
  return runs;
}

Config analysis_config(const std::vector<std::string>& settings, const Config* stored) {
  Config config(analysis_schema());
  for (const Setting& setting : config.schema()) {
    if (stored != nullptr) config.set(setting.key, stored->get(setting.key));
  }
  return overridden(config, read_request({}, settings));
}

Config resolve_config(const std::vector<std::string>& configs,
                      const std::vector<std::string>& settings) {
  return resolve_one(read_request(configs, settings));
}

}  // namespace evs
