#include "host/fit/settle.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "evs/error.h"
#include "host/data/ready_patches.h"
#include "host/models/model.h"
#include "host/models/steps.h"
#include "host/runs/source_run.h"

namespace evs {
namespace {

IdleSettings idle_for_data(const Config& config, const DataSource& data) {
  IdleSettings idle;
  const std::string& kind = config.text("data.source");
  const bool ready = kind == "patches";
  const bool bars = kind == "synthetic" && config.text("data.built_in") == "bars";
  const auto add = [&](bool holds, std::initializer_list<const char*> keys, const char* reason) {
    for (const char* key : keys) {
      if (holds) idle.try_emplace(key, reason);
    }
  };
  const char* uncut =
      ready
          ? "ready patches are not cut from images or prepared again; `evs_cuda patches` does that"
          : "the built-in bars are not cut from images";
  for (const auto& [key, value] : no_preparation()) add(ready || bars, {key.c_str()}, uncut);
  add(ready || bars, {"data.motion", "data.drift", "data.shuffle_frames"}, uncut);
  add(ready, {"data.seed", "data.transfer"}, uncut);
  add(kind == "synthetic", {"data.transfer"}, "the built-in images are linear");
  add(kind != "synthetic", {"data.built_in"}, "--data was given");
  const Contents& found = data.contents(config);
  add(!found.is_one_array_file, {"data.npy"}, "--data is not one file of arrays");
  add(!found.has_folders, {"data.files"}, "--data names no folder");
  add(!found.has_variables, {"data.variable"}, "no file that is read has an array of that name");
  add(!found.has_arrays, {"data.axes"}, "no file of arrays is read");
  add(kind != "images", {"data.whitened"},
      "it describes whole images from files; for ready patches see data.whiten_patches");
  add(!ready, {"data.check_scale", "data.whiten_patches", "data.all_rows"},
      "--data is not a file of ready patches");
  add(config.integer("data.frames") == 1, {"data.motion", "data.drift"}, "data.frames is 1");
  add(config.text("data.motion") == "movie", {"data.drift"}, "the window stays still on a movie");
  const std::string& filter = config.text("data.filter");
  add(bars || ((filter == "none" || filter == "divisive") &&
               config.text("data.whiten_patches") == "no"),
      {"data.variance"}, "nothing is standardized or whitened");
  const std::string& normalization = config.text("data.normalization");
  add(normalization == "none" || normalization == "centered", {"data.min_contrast"},
      "that data.normalization does not divide a patch by its level");
  return idle;
}

[[noreturn]] void refuse(const std::string& key, const std::string& reason) {
  throw InputError(fmt::format("{} would have no effect: {}", key, reason));
}

/// Why a value that the user gave was replaced.
std::string reason_for_change(const Config& config, const std::string& key) {
  const std::string value = to_text(config.get(key));
  if (config.has("source") && !config.text("source").empty() && is_inherited(key))
    return fmt::format("the source's cells need patches like their own, for which it is {}", value);
  return fmt::format("the data decides it, and makes it {}", value);
}

/// What became of the settings that the user gave.
struct Outcome {
  std::set<std::string> used;
  IdleSettings ignored;
};

/// A value that says what happens anyway is no mistake.
bool changes_nothing(const Config& config, const Setting& setting) {
  const bool ready = config.text("data.source") == "patches";
  return config.get(setting.key) == setting.initial || setting.added ||
         (ready && is_decided_by_file(setting.key));
}

void settle_one(Config& config, const DataSource& data, Outcome& outcome) {
  const Config asked = config;
  adopt_source(config);
  adapt_to_source(config, data);
  const ModelType& model = model_of(config);
  if (model.settle != nullptr) model.settle(config);
  settle_passes(config, model.longest_epoch);
  IdleSettings idle = idle_for_data(config, data);
  if (model.idle_settings != nullptr) idle.merge(model.idle_settings(config));

  for (const Setting& setting : config.schema()) {
    const std::string& key = setting.key;
    const auto found = idle.find(key);
    // A newer setting is switched off where it does nothing, so the run keeps the name it had.
    if (found != idle.end() && setting.added)
      config.set(key, setting.former.value_or(setting.initial));
    // A source's path is only made absolute, and a count is a limit, which a short file may not
    // reach.
    if (!config.given(key) || key == "source" || is_count(key)) continue;
    const bool replaced = config.get(key) != asked.get(key);
    if (found == idle.end()) {
      if (replaced) refuse(key, reason_for_change(config, key));
      outcome.used.insert(key);
    } else if (replaced || !changes_nothing(config, setting)) {
      outcome.ignored.insert(*found);
    }
  }
}

}  // namespace

void settle(std::span<Config> configs, const DataSource& data) {
  Outcome outcome;
  for (Config& config : configs) settle_one(config, data, outcome);
  for (const auto& [key, reason] : outcome.ignored) {
    if (!outcome.used.contains(key))
      refuse(key, reason);  // in a grid, it may matter to some runs only
  }
}

}  // namespace evs
