#include "host/runs/resolve.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "evs/error.h"
#include "host/analysis/analysis_settings.h"
#include "host/config/schema.h"
#include "host/io/filter_layout.h"
#include "host/models/model_type.h"
#include "host/models/precision.h"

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

Config defaults_for(const Branch& branch, Defaults defaults) {
  std::map<std::string, std::string> models;  // and where each was named
  for (const Assignment& assignment : branch) {
    if (assignment.origin == Origin::kRecord) defaults = Defaults::kFormer;  // for what it lacks
    if (assignment.key != "model") continue;
    for (const Value& value : assignment.values)
      models.emplace(model_type(to_text(value)).definition.name, assignment.source);
  }
  if (models.size() <= 1) {
    return Config(
        (models.empty() ? *model_types().front() : model_type(models.begin()->first)).schema,
        defaults);
  }
  std::vector<std::string> names;
  names.reserve(models.size());
  for (const auto& [model, source] : models) {
    names.push_back(source.empty() || source == model
                        ? model
                        : fmt::format("{} (which {} is for)", model, source));
  }
  throw InputError(
      fmt::format("a run has one model, not {}; each model has its own schedule, and a sweep can "
                  "list several under \"runs\"",
                  fmt::join(names, " and ")));
}

void assign(Config& config, const Assignment& assignment, size_t index) {
  const bool as_typed = !assignment.typed.empty() && takes_any_text(config.setting(assignment.key));
  config.set(assignment.key, as_typed ? Value(assignment.typed[index]) : assignment.values[index],
             assignment.origin);
}

/// Sets every value in turn, so that a bad one is found before a grid is expanded.
void try_values(Config& config, const Assignment& assignment) {
  try {
    for (size_t i = 0; i < assignment.values.size(); ++i) assign(config, assignment, i);
  } catch (const InputError& error) {
    if (assignment.source.empty()) throw;
    throw InputError(assignment.source + ": " + error.what());
  }
}

std::vector<Config> expand_grid(Config base, const Branch& branch) {
  for (const Assignment& assignment : branch) try_values(base, assignment);
  std::vector<Config> runs{base};
  for (const Assignment* axis : in_force(branch)) {
    if (axis->values.size() == 1) continue;
    std::vector<Config> wider;
    for (const Config& run : runs) {
      for (size_t i = 0; i < axis->values.size(); ++i) assign(wider.emplace_back(run), *axis, i);
    }
    runs = std::move(wider);
  }
  return runs;
}

/// The assignment, if any, that decides which other settings there are.
const Assignment* shaping_of(const Config& base, const Branch& branch) {
  const auto last = std::ranges::find_last_if(branch, [&](const Assignment& a) {
    return base.has(a.key) && base.setting(a.key).schema_for != nullptr;
  });
  return last.empty() ? nullptr : &last.front();
}

/// A copy of the base for each of that assignment's values.
std::vector<Config> shapes_of(const Config& base, const Branch& branch) {
  const Assignment* shaping = shaping_of(base, branch);
  if (shaping == nullptr) return {base};
  std::vector<Config> shapes;
  for (size_t i = 0; i < shaping->values.size(); ++i)
    try_values(shapes.emplace_back(base),
               {shaping->key, {shaping->values[i]}, shaping->source, shaping->origin});
  return shapes;
}

/// A stage's setting is for the runs that have that stage. It may be for none of them only if the
/// user has removed the stage from a preset or a stored run.
Branch applying_to(const Config& shape, const std::vector<Config>& all_shapes, Branch branch) {
  const Assignment* shaping = shaping_of(shape, branch);
  const std::string shaping_key = shaping != nullptr ? shaping->key : "";
  const bool is_reshaped = shaping != nullptr && shaping->origin == Origin::kUser;
  std::erase_if(branch, [&](const Assignment& a) {
    if (shape.has(a.key)) return a.key == shaping_key;
    return (is_reshaped && a.origin != Origin::kUser) ||
           std::ranges::any_of(all_shapes, [&](const Config& other) {
             return other.has(a.key) && &model_of(other) == &model_of(shape);
           });
  });
  return branch;
}

std::vector<Config> expand(const Config& base, const Branch& branch) {
  const std::vector<Config> shapes = shapes_of(base, branch);
  std::vector<Config> runs;
  for (const Config& shape : shapes)
    runs.append_range(expand_grid(shape, applying_to(shape, shapes, branch)));
  return runs;
}

/// A preset that spells out a default means the default, so it leaves a former one as it is.
Branch keeping_former(Branch branch, const Config& base) {
  std::erase_if(branch, [&](const Assignment& assignment) {
    if (assignment.origin != Origin::kDefault || !base.has(assignment.key)) return false;
    const Setting& setting = base.setting(assignment.key);
    return assignment.values == std::vector{setting.initial} &&
           base.get(setting.key) == setting.former;
  });
  return branch;
}

const Branch& only_branch(const Request& request) {
  if (run_count(request) == 1) return request.branches.front();
  throw InputError(fmt::format("this configuration is a grid of {:.0f} runs: use `evs_cuda sweep`",
                               run_count(request)));
}

}  // namespace

std::vector<Config> resolve_runs(const Request& request, Defaults defaults) {
  require_run_count(run_count(request));
  std::vector<Config> runs;
  for (const Branch& branch : request.branches) {
    const Config base = defaults_for(branch, defaults);
    std::ranges::move(
        expand(base, defaults == Defaults::kFormer ? keeping_former(branch, base) : branch),
        std::back_inserter(runs));
  }
  return runs;
}

Config resolve_one(const Request& request) {
  const Branch& branch = only_branch(request);
  return expand(defaults_for(branch, Defaults::kCurrent), branch).front();
}

Config overridden(const Config& base, const Request& request) {
  return expand(base, keeping_former(only_branch(request), base)).front();
}

std::vector<Config> overridden_runs(const std::vector<Config>& bases,
                                    const std::vector<std::string>& settings) {
  const Request request = read_request({}, settings);
  const Branch& branch = request.branches.front();
  require_run_count(run_count(request));
  std::vector<Config> shapes;
  for (const Config& base : bases) shapes.append_range(shapes_of(base, branch));
  std::vector<Config> runs;
  std::set<std::string> seen;
  for (Config shape : shapes) {
    const Branch own = applying_to(shape, shapes, branch);
    for (const Assignment& assignment : own) try_values(shape, assignment);
    if (!seen.insert(shape.canonical()).second) continue;
    runs.append_range(expand_grid(shape, own));
    require_run_count(static_cast<double>(runs.size()));
  }
  return runs;
}

Config analysis_config(const std::vector<std::string>& settings, const Config* stored,
                       bool has_filters) {
  const Request request = read_request({}, settings);
  static const Schema for_runs = schema_of<AnalysisSettings>();
  static const Schema for_filters = schema_of<AnalysisSettings, FilterSettings>();
  Config config(has_filters ? for_filters : for_runs);
  for (const Assignment& given : request.branches.front()) {
    if (!config.has(given.key) && Config(for_filters).has(given.key))
      throw InputError(given.key + " would have no effect: it is for files of filters");
  }
  for (const Setting& setting : config.schema()) {
    if (stored != nullptr) config.replace(setting.key, stored->get(setting.key));
  }
  return overridden(config, request);
}

bool demands_precision(const std::vector<std::string>& settings) {
  const Request request = read_request({}, settings);
  return std::ranges::contains(request.branches.front(), kPrecisionKey, &Assignment::key);
}

Config resolve_config(const std::vector<std::string>& configs,
                      const std::vector<std::string>& settings) {
  return resolve_one(read_request(configs, settings));
}

}  // namespace evs
