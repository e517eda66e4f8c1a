#include "host/fit/settle.h"

#include <fmt/format.h>

#include <map>
#include <set>

#include "evs/error.h"
#include "host/base/text.h"
#include "host/config/schema.h"
#include "host/data/ready_patches.h"
#include "host/models/model_type.h"

namespace evs {
namespace {

IdleSettings idle_for_data(const Config& config, const Data& data) {
  IdleSettings idle;
  const DataSettings settings{config};
  const DataKind kind = settings.record.kind;
  const bool ready = settings.are_ready();
  const bool bars = settings.are_bars();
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
  add(kind == DataKind::kSynthetic, {"data.transfer"}, "the built-in images are linear");
  add(kind != DataKind::kSynthetic, {"data.built_in"}, "--data was given");
  const Contents& found = data.contents(config);
  add(data.paths().empty() && !found.has_arrays, {"data.transfer"},
      "images in memory are taken as linear");
  add(!found.is_one_array_file, {"data.npy"}, "--data is not one file of arrays");
  add(!found.has_folders, {"data.files"}, "--data names no folder");
  add(!found.has_variables, {"data.variable"}, "no file that is read has an array of that name");
  add(!found.has_arrays, {"data.axes"}, "no file of arrays is read");
  add(kind != DataKind::kImages, {"data.whitened"},
      "it describes whole images from files; for ready patches see data.whiten_patches");
  add(!ready, {"data.check_scale", "data.whiten_patches", "data.all_rows"},
      "--data is not a file of ready patches");
  add(ready, {"data.white_balance", "data.colour_whitening"}, uncut);
  add(bars, {"data.colour"}, "the built-in bars are grey");
  add(settings.colour == ColourSpace::kGrey, {"data.white_balance", "data.colour_whitening"},
      "data.colour is grey");
  add(settings.shape().frames == 1, {"data.motion", "data.drift"}, "data.frames is 1");
  add(settings.motion == Motion::kMovie, {"data.drift"}, "the window stays still on a movie");
  add(bars || (!settings.sets_variance() && settings.whiten_patches == Switch::kNo),
      {"data.variance"}, "nothing is standardized or whitened");
  add(!settings.needs_light(), {"data.min_contrast", "data.cone_compression"},
      "that data.normalization does not divide a patch by its level");
  return idle;
}

[[noreturn]] void refuse(const std::string& key, const std::string& reason) {
  throw InputError(fmt::format("{} would have no effect: {}", key, reason));
}

/// Why a value that the user gave was replaced.
std::string reason_for_change(const Config& config, const std::string& key) {
  const std::string value = to_text(config.get(key));
  if (!source_named_by(config).empty() && (is_inherited(key) || key == "data.frames"))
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
  const bool ready = data_kind(config) == DataKind::kPatches;
  return config.get(setting.key) == setting.initial || setting.added ||
         (ready && is_decided_by_file(setting.key));
}

/// Ready patches do not say how they were prepared, so their model's own way is assumed.
void inherit(Config& config, const Config& source) {
  const bool known = data_kind(source) != DataKind::kPatches;
  for (const std::string key : kInherited) {
    if (config.origin(key) == Origin::kRecord && !config.given("source")) continue;
    if (key == "data.patch_size" || key == "data.colour" || (known && key != "data.transfer")) {
      config.replace(key, source.get(key));
    } else if (!config.given(key)) {  // data.transfer describes the files, and these may be others
      config.replace(key, known ? source.get(key) : source.setting(key).initial);
    }
  }
  if (model_of(config).definition.needs_source) {
    if (input_shape(source).frames == 1) return;
    throw InputError(config.text("model") +
                     " shows its source one frame at a time, but that takes clips");
  }
  config.replace("data.frames", source.get("data.frames"));
}

/// Replaces a train.passes of 0. Lengths are counted in epochs, so without this a few patches would
/// mean a few steps, and a model that has not converged.
void settle_passes(Config& config, double longest_epoch) {
  if (EpochSettings{config}.passes > 0) return;
  const double patches = DataSettings{config}.patches;
  const double usual = longest_epoch > 0 ? longest_epoch : default_number(config, "data.patches");
  double passes =
      config.given("train.epochs") ? 1 : std::clamp(std::round(usual / patches), 1.0, 1e5);
  if (longest_epoch > 0 && patches > longest_epoch) passes = longest_epoch / patches;
  config.set("train.passes", passes, Origin::kDefault);
}

void settle_one(Config& config, const Data& data, const FindSource& find_source, Outcome& outcome) {
  const Config asked = config;
  const ModelType& model = model_of(config);
  const auto source = takes_source(config) ? find_source(config) : std::nullopt;
  if (source) {
    model.check_source(config, *source);
    inherit(config, *source);
  }
  // A file of ready clips may yet decide that there are several frames.
  config.replace("data.sequence", model.definition.sequence);
  adapt_to_data(config, data);
  if (DataSettings{config}.shape().frames == 1) config.replace("data.sequence", "singly");
  if (source && input_shape(config) != input_shape(*source)) {
    throw InputError(fmt::format("the source takes {}, but the data is {}",
                                 format_rows(input_shape(*source)),
                                 format_rows(input_shape(config))));
  }
  model.settle(config);
  settle_passes(config, model.definition.longest_epoch);
  IdleSettings idle = idle_for_data(config, data);
  idle.merge(model.idle_settings(config));

  for (const Setting& setting : config.schema()) {
    const std::string& key = setting.key;
    const auto found = idle.find(key);
    // A newer setting is switched off where it does nothing, so the run keeps the name it had.
    if (found != idle.end() && setting.added)
      config.replace(key, setting.former.value_or(setting.initial));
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

void settle(std::span<Config> configs, const Data& data, const FindSource& find_source) {
  Outcome outcome;
  for (Config& config : configs) settle_one(config, data, find_source, outcome);
  for (const auto& [key, reason] : outcome.ignored) {
    if (!outcome.used.contains(key))
      refuse(key, reason);  // in a grid, it may matter to some runs only
  }
}

void require_same_network(const Config& config, const Config& init) {
  const auto require_same = [&](const std::string& key) {
    if (!config.has(key) || config.get(key) == init.get(key)) return;
    throw InputError(fmt::format(
        "the weights of init are for {} = {}, so they cannot start a run in which it is {}", key,
        to_text(init.get(key)), to_text(config.get(key))));
  };
  require_same("model");
  require_same("data.channels");
  if (takes_source(config) != takes_source(init))
    throw InputError(fmt::format("the weights of init learned {} a source, so the run must too",
                                 takes_source(init) ? "from" : "without"));
  if (input_shape(config).is_image()) require_same("data.patch_size");
  require_same("data.colour");
  if (input_shape(config).frames != input_shape(init).frames) require_same("data.frames");
  for (const std::string& key : model_of(config).sizes(config)) require_same(key);
}

void require_simple_cells(const Config& source, const std::string& name) {
  if (takes_source(source))
    throw InputError(name + " cannot be a source: it has a source of its own");
  if (!input_shape(source).is_image())
    throw InputError(name + " cannot be a source: it has no simple cells that look at patches");
}

}  // namespace evs
