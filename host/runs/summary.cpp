#include "host/runs/summary.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "evs/version.h"
#include "host/data/ready_patches.h"
#include "host/io/json.h"
#include "host/runs/config_file.h"

namespace evs {

namespace {

Json origin_to_json(const DataOrigin& data) {
  return {{"source", name_of(data.kind)},
          {"synthetic", data.synthetic()},
          {"paths", data.paths},
          {"images", data.images},
          {"images_taken_as_srgb", data.srgb_images},
          {"hash", data.hash},
          {"contrast", data.contrast},
          {"level", data.level},
          {"read", data.account},
          {"notes", data.notes}};
}

/// The one of an enum's first three values that has this name.
template <class Enum>
Enum named(const Json& json, const char* key, const std::string& file) {
  for (const int index : {0, 1, 2}) {
    if (json.at(key) == name_of(static_cast<Enum>(index))) return static_cast<Enum>(index);
  }
  throw InputError(fmt::format("{} is damaged: its {} is {}", file, key, dump_json(json.at(key))));
}

DataOrigin origin_from_json(const Json& json, const std::string& file) {
  return {named<DataKind>(json, "source", file),
          json.at("paths"),
          json.at("images"),
          json.at("images_taken_as_srgb"),
          json.at("hash"),
          json.at("notes"),
          json.value("contrast", Json()).is_number() ? json["contrast"].get<double>() : NAN,
          json.value("read", std::vector<std::string>{}),
          json.value("level", "")};
}

/// What version 0.1.0 called centre-surround is the share of round fields. It did not look for a
/// surround, so that figure stays undefined until the run is analysed again.
void rename_former_measurements(Measurements& measurements) {
  constexpr std::string_view kFormer = "_centre_surround";
  if (std::ranges::any_of(measurements,
                          [](auto& entry) { return entry.first.ends_with("_round"); }))
    return;
  for (auto& [name, value] : measurements) {
    if (name.ends_with(kFormer))
      name.replace(name.size() - kFormer.size(), kFormer.size(), "_round");
  }
}

}  // namespace

Json measurements_to_json(const Measurements& measurements) {
  Json json = Json::object();
  for (const auto& [name, value] : measurements) json[name] = value;
  return json;
}

Measurements measurements_from_json(const Json& json) {
  Measurements measurements;
  for (const auto& item : json.items())
    measurements.emplace_back(item.key(),
                              item.value().is_null() ? NAN : item.value().get<double>());
  return measurements;
}

Summary summary_from_json(const Json& json, const std::string& source) {
  require_known_format(json.at("format_version"), source);
  Summary summary{.config = config_from_json(json.at("settings"), source),
                  .data = origin_from_json(json.at("data"), source),
                  .status = named<Status>(json, "status", source),
                  .failure = json.value("failure", ""),
                  .caution = json.value("caution", ""),
                  .epochs_done = json.at("epochs_done"),
                  .devices = json.at("devices"),
                  .training_seconds = json.at("timings").at("training_seconds"),
                  .analysis_seconds = json.at("timings").at("analysis_seconds")};
  summary.result_epochs = json.value("result_epochs", summary.finished() ? summary.epochs_done : 0);
  summary.former = json.contains("begun_by") || !json.contains("result_epochs");
  forget_preparation(summary.config);
  // Version 0.1.0 did not list them, and always used the setting.
  const Config& config = summary.config;
  summary.precisions = json.value(
      "precisions", std::vector<std::string>{
                        config.has("train.precision") ? config.text("train.precision") : "fp32"});
  summary.measurements = measurements_from_json(json.at("measurements"));
  rename_former_measurements(summary.measurements);
  if (const Json init = json.value("init", Json()); init.is_object())
    summary.init = {init.at("run"), init.at("checksum"), init.at("epochs"), init.at("data")};
  return summary;
}

Json summary_to_json(const Summary& summary) {
  Json json = {{"format_version", kFormatVersion},
               {"program_version", kVersion},
               {"status", name_of(summary.status)}};
  if (summary.former) json["begun_by"] = kFirstRelease;
  if (!summary.failure.empty()) json["failure"] = summary.failure;
  if (!summary.caution.empty()) json["caution"] = summary.caution;
  json["epochs_done"] = summary.epochs_done;
  json["result_epochs"] = summary.result_epochs;
  json["device"] = summary.devices.empty() ? "" : summary.devices.back();
  json["devices"] = summary.devices;
  json["precision"] = summary.precision();
  json["precisions"] = summary.precisions;
  json["data"] = origin_to_json(summary.data);
  if (const auto& init = summary.init) {
    json["init"] = {{"run", init->run},
                    {"checksum", init->checksum},
                    {"epochs", init->epochs},
                    {"data", init->data}};
  }
  json["timings"] = {{"training_seconds", summary.training_seconds},
                     {"analysis_seconds", summary.analysis_seconds}};
  json["measurements"] = measurements_to_json(summary.measurements);
  json["settings"] = config_to_json(summary.config);
  return json;
}

void write_summary(const RunFolder& folder, const Summary& summary) {
  write_json(folder.summary_file(), summary_to_json(summary));
}

Summary read_summary(const RunFolder& folder) {
  if (!folder.holds_run())
    throw InputError(folder.path().string() + " holds no run: it has no summary.json");
  const std::string source = folder.summary_file().string();
  try {
    return summary_from_json(read_json(source), source);
  } catch (const Json::exception& error) {
    throw InputError(source + " is damaged: " + error.what());
  }
}

Summary read_finished_summary(const RunFolder& folder) {
  Summary summary = read_summary(folder);
  if (summary.result_epochs > 0) return summary;
  const std::string path = folder.path().string();
  if (summary.status == Status::kFailed)
    throw InputError(fmt::format("the run in {} failed: {}", path, summary.failure));
  throw InputError(fmt::format("the run in {} has not finished: `{}` continues it", path,
                               resume_command(folder)));
}

std::string resume_command(const RunFolder& folder) {
  return "evs_cuda train --resume --out " + shell_word(folder.path());
}

}  // namespace evs
