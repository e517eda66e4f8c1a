#include "host/runs/sweep/groups.h"

#include <set>

#include "host/models/model_type.h"

namespace evs {
namespace {

Cell setting_cell(const Config& config, const std::string& key) {
  if (!config.has(key)) return NAN;
  const auto* number = std::get_if<double>(&config.get(key));
  return number != nullptr ? Cell(*number) : Cell(to_text(config.get(key)));
}

std::vector<std::string> all_keys(const std::vector<SweepRun>& runs,
                                  std::vector<std::string> first) {
  for (const std::string& key : setting_keys(configs_of(runs))) {
    if (!std::ranges::contains(first, key)) first.push_back(key);
  }
  return first;
}

std::vector<std::string> keys_of(const std::vector<SweepRun>& runs) {
  return all_keys(runs, varying_keys(configs_of(runs)));
}

}  // namespace

Values SeedGroup::values(const std::string& measurement_name) const {
  Values all;
  for (const Measurements* run : runs) all.push_back(measurement(*run, measurement_name));
  return all;
}

std::vector<Config> configs_of(const std::vector<SweepRun>& runs) {
  std::vector<Config> configs;
  configs.reserve(runs.size());
  for (const SweepRun& run : runs) configs.push_back(run.config);
  return configs;
}

Table long_table(const std::vector<SweepRun>& runs) {
  const std::vector<Config> configs = configs_of(runs);
  const std::vector<std::string> keys = varying_keys(configs);
  const std::vector<LayerInfo> layers = layers_among(configs);
  std::map<std::string, MeasurementLabel> labels;
  for (const std::string& name : measurement_names(runs))
    labels[name] = measurement_label(name, layers);
  Table table{keys, {}};
  table.columns.insert(table.columns.end(), {"name", "layer", "measurement", "value"});
  for (const SweepRun& run : runs) {
    if (!run.stored || run.status() != Status::kFinished) continue;
    const Measurements& measured = run.stored->measurements;
    std::vector<Cell> start;
    start.reserve(keys.size());
    for (const std::string& key : keys) start.push_back(setting_cell(run.settings(), key));
    for (const auto& [name, value] : measured) {
      if (std::isnan(value)) continue;
      auto& row = table.rows.emplace_back(start);
      row.insert(row.end(), {run.name, labels[name].layer, labels[name].name, value});
    }
  }
  return table;
}

Table results_table(const std::vector<SweepRun>& runs) {
  return runs_table(runs, keys_of(runs), measurement_names(runs));
}

Table pooled_table(const std::vector<SweepRun>& runs) {
  std::vector<std::string> keys = keys_of(runs);
  std::erase_if(keys, is_seed);
  return groups_table(group_by_seed(runs), keys, measurement_names(runs));
}

std::vector<SeedGroup> group_by_seed(const std::vector<SweepRun>& runs) {
  std::vector<SeedGroup> groups;
  std::map<std::string, size_t> places;
  for (const SweepRun& run : runs) {
    if (!run.stored || !run.stored->finished()) continue;
    const Measurements& measured = run.stored->measurements;
    Config unseeded = run.config;
    for (const char* key : {"seed", "data.seed"}) unseeded.replace(key, 0.0);
    const auto [place, is_new] = places.try_emplace(unseeded.canonical(), groups.size());
    if (is_new) groups.push_back({run.config, {}});
    groups[place->second].runs.push_back(&measured);
  }
  return groups;
}

std::vector<std::string> measurement_names(const std::vector<SweepRun>& runs) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const SweepRun& run : runs) {
    if (!run.stored) continue;
    for (const auto& [name, value] : run.stored->measurements) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

Table runs_table(const std::vector<SweepRun>& runs, const std::vector<std::string>& keys,
                 const std::vector<std::string>& measurements) {
  Table table{{"name", "status"}, {}};
  table.columns.append_range(keys);
  table.columns.append_range(measurements);
  table.columns.insert(table.columns.end(), {"precision", "failure"});
  for (const SweepRun& run : runs) {
    auto& row = table.rows.emplace_back(std::vector<Cell>{run.name, name_of(run.status())});
    for (const std::string& key : keys) row.push_back(setting_cell(run.settings(), key));
    for (const std::string& name : measurements) row.emplace_back(run.measured(name));
    row.emplace_back(run.precision());
    row.emplace_back(run.failure());
  }
  return table;
}

Table groups_table(const std::vector<SeedGroup>& groups, const std::vector<std::string>& keys,
                   const std::vector<std::string>& measurements) {
  Table table{keys, {}};
  table.columns.emplace_back("seeds");
  for (const std::string& name : measurements)
    table.columns.insert(table.columns.end(), {name, name + "_sd"});
  for (const SeedGroup& group : groups) {
    auto& row = table.rows.emplace_back();
    for (const std::string& key : keys) row.push_back(setting_cell(group.config, key));
    row.emplace_back(static_cast<double>(group.runs.size()));
    for (const std::string& name : measurements) {
      const Values values = group.values(name);
      row.insert(row.end(), {mean(values), deviation(values)});
    }
  }
  return table;
}

}  // namespace evs
