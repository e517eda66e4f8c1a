#include "host/sweep/folder.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "evs/version.h"
#include "host/config/resolve.h"
#include "host/config/stored.h"
#include "host/io/hash.h"
#include "host/io/json.h"
#include "host/models/model.h"

namespace evs {
namespace {

constexpr const char* kRecord = "sweep.json";
constexpr const char* kGrid = "config.json";

Json dotted_settings(const Config& config, const std::vector<std::string>& keys, bool listed) {
  Json json = Json::object();
  for (const Setting& setting : config.schema()) {
    if ((std::ranges::count(keys, setting.key) > 0) != listed) continue;
    json[setting.key] = value_to_json(setting, config.get(setting.key));
  }
  return json;
}

}  // namespace

std::string run_name(const Config& config) {
  return model_of(config).label(config) + "-" + hash_of({config.canonical()}).substr(0, 8);
}

std::vector<std::string> varying_keys(const std::vector<Config>& configs) {
  std::vector<std::string> keys;
  std::set<std::string> seen;
  for (const ModelType& type : model_types()) {
    const auto first =
        std::ranges::find(configs, &type.schema, [](auto& c) { return &c.schema(); });
    if (first == configs.end()) continue;
    for (const Setting& setting : type.schema) {
      if (!seen.insert(setting.key).second) continue;
      const Value& value = first->get(setting.key);
      const auto differs = [&](const Config& c) {
        return !c.has(setting.key) || c.get(setting.key) != value;
      };
      if (std::ranges::any_of(configs, differs)) keys.push_back(setting.key);
    }
  }
  return keys;
}

bool SweepFolder::holds_sweep() const {
  std::error_code unreachable;
  return fs::exists(path_ / kRecord, unreachable);
}

void SweepFolder::require_unused() const {
  try {
    require_absent(path_, {kGrid, "summary.json", "runs", "results.csv", "groups.csv",
                           "report.html", "figures", "job.sbatch"});
  } catch (const InputError&) {
    // Asked last: another shard may have begun just now, and it writes the record first.
    if (!holds_sweep()) throw;
  }
}

SweepRecord SweepFolder::read_record() const {
  if (!holds_sweep()) throw InputError(path_.string() + " holds no sweep: it has no sweep.json");
  const std::string source = (path_ / kRecord).string();
  try {
    const Json json = read_json(source);
    require_known_format(json.at("format_version"), source);
    // Version 0.1.0 had no `auto`, and its default was FP32.
    return {json.at("data_paths"), json.at("data_hashes"), json.value("auto_precision", "fp32")};
  } catch (const Json::exception& error) {
    throw InputError(source + " is damaged: " + error.what());
  }
}

void SweepFolder::write_record(const SweepRecord& record) const {
  write_json(path_ / kRecord, {{"format_version", kFormatVersion},
                               {"program_version", kVersion},
                               {"data_paths", record.data_paths},
                               {"data_hashes", record.data_hashes},
                               {"auto_precision", record.auto_precision}});
}

std::vector<Config> SweepFolder::read_grid() const {
  if (!fs::exists(path_ / kGrid)) return {};  // it was killed between its first two files
  return resolve_runs(request_from_json(read_json(path_ / kGrid), (path_ / kGrid).string()));
}

void SweepFolder::write_grid(const std::vector<Config>& configs) const {
  const std::vector<std::string> keys = varying_keys(configs);
  std::string shared = dump_json(dotted_settings(configs.front(), keys, false), 2);
  shared.resize(shared.size() - 2);  // the closing line
  std::vector<std::string> runs;     // a line each, which keeps a large grid's file small
  runs.reserve(configs.size());
  for (const Config& config : configs)
    runs.push_back(dump_json(dotted_settings(config, keys, true)));
  write_file(path_ / kGrid, fmt::format("{},\n  \"runs\": [\n    {}\n  ]\n}}\n", shared,
                                        fmt::join(runs, ",\n    ")));
}

std::vector<SweepRun> SweepFolder::find_runs(std::vector<Config> configs) const {
  std::map<std::string, std::pair<std::string, Summary>> stored;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(path_ / "runs", none)) {
    const RunFolder folder(entry.path());
    if (!folder.holds_run()) continue;
    Summary summary = read_summary(folder);
    const std::string settings = summary.config.canonical();
    stored.try_emplace(settings, entry.path().filename().string(), std::move(summary));
  }
  std::vector<SweepRun> runs;
  std::set<std::string> seen;
  for (Config& config : configs) {
    const std::string settings = config.canonical();
    if (!seen.insert(hash_of({settings})).second) continue;
    if (const auto found = stored.find(settings); found != stored.end()) {
      runs.push_back({found->second.first, std::move(config), std::move(found->second.second)});
    } else {
      runs.push_back({run_name(config), std::move(config), std::nullopt});
    }
  }
  return runs;
}

}  // namespace evs
