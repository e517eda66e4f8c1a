#include "host/runs/source_run.h"

#include <array>

#include "evs/error.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

constexpr std::array kInherited{
    "data.patch_size",   "data.logarithm",     "data.halvings", "data.filter", "data.variance",
    "data.min_contrast", "data.normalization", "data.window",   "data.scale",  "data.transfer"};

Summary read_sound_summary(const RunFolder& folder) {
  Summary summary = read_finished_summary(folder);
  if (summary.status == "failed" && !summary.caution.empty())
    throw InputError(folder.path().string() + " cannot be a source, because " + summary.failure);
  return summary;
}

void copy_run(const RunFolder& from, const RunFolder& to) {
  const Summary summary = read_finished_summary(from);
  make_writable_folder(to.path());
  to.write_config(summary.config);
  to.write_weights(summary.config, from.read_weights());
  to.write_sample(from.read_sample());
  for (const LayerInfo& layer : model_of(summary.config).layers) {
    if (!layer.fields.empty()) to.write_fields({{layer.fields, from.read_fields(layer.fields)}});
  }
  write_summary(to, summary);  // last, since it marks the copy as whole
}

}  // namespace

bool is_inherited(const std::string& key) { return std::ranges::count(kInherited, key) > 0; }

void adopt_source(Config& config) {
  if (!config.has("source") || config.text("source").empty()) return;
  const RunFolder folder(config.text("source"));
  const Config theirs = read_sound_summary(folder).config;
  if (theirs.has("source") || theirs.integer("data.channels") > 0) {
    throw InputError(folder.path().string() +
                     " cannot be a source: it has no simple cells that look at patches");
  }
  read_source(folder);  // finds damage now
  config.set("source", fs::canonical(folder.path()).string());
  // Ready patches do not say how they were prepared, so their model's own way is assumed.
  const bool known = theirs.text("data.source") != "patches";
  for (const std::string key : kInherited) {
    if (config.origin(key) == Origin::kRecord && !config.given("source")) continue;
    if (key == "data.patch_size" || (known && key != "data.transfer")) {
      config.set(key, theirs.get(key));
    } else if (!config.given(key)) {  // data.transfer describes the files, and these may be others
      config.set(key, known ? theirs.get(key) : theirs.setting(key).initial);
    }
  }
}

void provide_source(const RunFolder& folder, const Config& config, const DataSource& data,
                    const Compute& compute, Observer& observer) {
  const RunFolder own = folder.source();
  if (!config.has("source")) return;
  if (own.holds_run() && read_summary(own).result_epochs > 0) {
    read_sound_summary(own);
    return;
  }
  if (!config.text("source").empty()) {
    copy_run(RunFolder(config.text("source")), own);
    return;
  }
  TrainOptions options{{"lgn-v1-2021"}, {"train.epochs=" + to_text(config.get("source_epochs"))},
                       data.paths(),    own.path(),
                       own.holds_run(), compute};
  const Config simple = resolve_config(options.configs);
  std::vector<std::string> keys{"seed",          "data.seed", "data.npy",     "data.files",
                                "data.variable", "data.axes", "data.whitened"};
  keys.insert(keys.end(), kInherited.begin(), kInherited.end());
  for (const std::string& key : keys) {
    const bool moot = (key == "data.npy" && !data.contents(config).is_one_array_file) ||
                      (key == "data.variance" && (config.text("data.filter") == "divisive" ||
                                                  config.text("data.filter") == "none"));
    if (!moot && config.get(key) != simple.get(key))
      options.settings.push_back(key + "=" + to_text(config.get(key)));
  }
  observer.note("First, the simple cells.");
  try {
    train(options, observer);
  } catch (const std::runtime_error&) {
    if (!observer.stop) throw;
    throw std::runtime_error("stopped. To continue: evs_cuda train --resume --out " +
                             shell_word(folder.path()));
  }
  observer.note("Now the complex cells.");
}

}  // namespace evs
