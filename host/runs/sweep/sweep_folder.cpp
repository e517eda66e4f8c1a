#include "host/runs/sweep/sweep_folder.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "evs/version.h"
#include "host/base/hash.h"
#include "host/config/schema.h"
#include "host/data/ready_patches.h"
#include "host/io/json.h"
#include "host/models/model_type.h"
#include "host/runs/config_file.h"
#include "host/runs/resolve.h"

namespace evs {
namespace {

constexpr const char* kSweepFile = "sweep.json";
constexpr const char* kGrid = "config.json";

Json dotted_settings(const Config& config, const std::vector<std::string>& keys, bool listed) {
  Json json = Json::object();
  for (const Setting& setting : config.schema()) {
    if ((std::ranges::contains(keys, setting.key)) != listed) continue;
    json[setting.key] = value_to_json(setting, config.get(setting.key));
  }
  return json;
}

/// An object's text without its closing line, so that more can be added by hand.
std::string left_open(const Json& object) {
  const std::string text = dump_json(object, 2);
  return text.substr(0, text.size() - 2);
}

/// A line for each run, which keeps a large grid's file small.
std::string grid_text(const std::vector<Config>& configs) {
  std::vector<std::string> keys = varying_keys(configs);
  for (const std::string& key : setting_keys(configs)) {
    if (!std::ranges::all_of(configs, [&](auto& config) { return config.has(key); }))
      keys.push_back(key);
  }
  std::vector<std::string> runs;
  runs.reserve(configs.size());
  for (const Config& config : configs)
    runs.push_back(dump_json(dotted_settings(config, keys, true)));
  return fmt::format("{},\n  \"runs\": [\n    {}\n  ]\n}}\n",
                     left_open(dotted_settings(configs.front(), keys, false)),
                     fmt::join(runs, ",\n    "));
}

/// Why the folder's summary.json cannot be read, or nothing.
std::string damage_in(const RunFolder& folder) {
  try {
    if (folder.holds_run()) read_summary(folder);
    return "";
  } catch (const InputError& error) {
    return error.what();
  }
}

/// A run whose summary is damaged is known by its config.json. Without either it is left out, and
/// is then found by its name.
std::vector<SweepRun> stored_runs(const SweepFolder& sweep) {
  std::vector<SweepRun> stored;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(sweep.path() / "runs", none)) {
    const RunFolder folder(entry.path());
    if (!folder.holds_run()) continue;
    const std::string name = entry.path().filename().string();
    try {
      const Summary summary = read_summary(folder);
      stored.push_back({name, summary.config, summary});
    } catch (const InputError& error) {
      if (const auto config = folder.read_config())
        stored.push_back({name, *config, std::nullopt, error.what()});
    }
  }
  std::ranges::sort(stored, {}, &SweepRun::name);
  return stored;
}

/// Gives each run that has no name yet a stored one with the same key, which no other can then
/// take.
void claim(std::vector<SweepRun>& runs, std::vector<SweepRun>& stored,
           const std::function<std::string(const Config&)>& key_of) {
  std::multimap<std::string, SweepRun*> free;
  for (SweepRun& run : stored) {
    if (!run.name.empty()) free.emplace(key_of(run.config), &run);
  }
  for (SweepRun& run : runs) {
    if (!run.name.empty() || free.empty()) continue;
    const std::string key = key_of(run.config);
    const auto found = free.lower_bound(key);
    if (found == free.end() || found->first != key) continue;
    run.name = std::exchange(found->second->name, "");
    run.stored = std::move(found->second->stored);
    run.damage = found->second->damage;
    free.erase(found);
  }
}

}  // namespace

std::string run_name(const Config& config) {
  return model_of(config).label(config) + "-" + hash_of({config.canonical()}).substr(0, 8);
}

std::string name_with_settings(const std::string& name, const Config& config,
                               const std::vector<std::string>& keys) {
  std::vector<std::string> settings;
  for (const std::string& key : keys) {
    if (config.has(key)) settings.push_back(key + "=" + to_text(config.get(key)));
  }
  return settings.empty() ? name : fmt::format("{} ({})", name, fmt::join(settings, ", "));
}

bool SweepFolder::holds_sweep() const {
  std::error_code unreachable;
  return is_real() && fs::exists(path_ / kSweepFile, unreachable);
}

void SweepFolder::require_unused() const {
  if (!is_real()) return;
  try {
    require_absent(path_, {kGrid, "summary.json", "runs", "results.csv", "groups.csv", "long.csv",
                           "report.html", "figures", "job.sbatch"});
  } catch (const InputError&) {
    // Asked last: another shard may have begun just now, and it writes the record first.
    if (!holds_sweep()) throw;
  }
}

SweepRecord SweepFolder::read_record() const {
  if (!holds_sweep()) throw InputError(path_.string() + " holds no sweep: it has no sweep.json");
  const std::string source = (path_ / kSweepFile).string();
  try {
    const Json json = read_json(source);
    require_known_format(json.at("format_version"), source);
    // Version 0.1.0 had no `auto`, and its default was FP32.
    return {json.at("data_paths"), json.at("data_hashes"), json.value("auto_precision", "fp32"),
            json.contains("begun_by") || !json.contains("grid") ? Defaults::kFormer
                                                                : Defaults::kCurrent};
  } catch (const Json::exception& error) {
    throw InputError(source + " is damaged: " + error.what());
  }
}

void SweepFolder::write(const SweepRecord& record, const std::vector<Config>& grid) const {
  const std::string text = grid_text(grid);
  Json head{{"format_version", kFormatVersion},
            {"program_version", kVersion},
            {"data_paths", record.data_paths},
            {"data_hashes", record.data_hashes},
            {"auto_precision", record.auto_precision}};
  if (record.defaults == Defaults::kFormer) head["begun_by"] = kFirstRelease;
  write_file(path_ / kSweepFile, fmt::format("{},\n  \"grid\": {}}}\n", left_open(head), text));
  write_file(path_ / kGrid, text);
}

std::vector<Config> SweepFolder::read_grid() const {
  const bool separate = is_real() && fs::exists(path_ / kGrid);
  if (!separate && !holds_sweep()) return {};
  const fs::path path = path_ / (separate ? kGrid : kSweepFile);
  const Json json = read_json(path);
  if (!separate && !json.contains("grid")) return {};  // version 0.1.0 was killed between the two
  std::vector<Config> grid =
      resolve_runs(request_from_json(separate ? json : json["grid"], path.string()));
  for (Config& config : grid) forget_preparation(config);
  return grid;
}

std::vector<SweepRun> SweepFolder::find_runs(std::vector<Config> configs) const {
  std::vector<SweepRun> runs;
  std::set<std::string> seen;
  for (Config& config : configs) {
    if (seen.insert(hash_of({config.canonical()})).second) runs.push_back({"", std::move(config)});
  }
  std::vector<SweepRun> stored = is_real() ? stored_runs(*this) : std::vector<SweepRun>{};
  std::set<std::string> names;
  for (const SweepRun& run : stored) names.insert(run.name);
  claim(runs, stored, [](const Config& config) { return config.canonical(); });
  claim(runs, stored, identity_of);
  for (SweepRun& run : runs) {
    if (!run.name.empty()) continue;
    run.name = run_name(run.config);
    while (names.contains(run.name)) run.name += "x";  // that folder's settings have since changed
    if (is_real()) run.damage = damage_in(this->run(run.name));
  }
  return runs;
}

}  // namespace evs
