#include "host/runs/source_run.h"

#include "evs/error.h"
#include "host/models/model_type.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

Summary read_sound_summary(const RunFolder& folder) {
  Summary summary = read_finished_summary(folder);
  if (summary.status == Status::kFailed && !summary.caution.empty())
    throw InputError(folder.path().string() + " cannot be a source, because " + summary.failure);
  return summary;
}

void copy_run(const RunFolder& from, const RunFolder& to) {
  const Summary summary = read_finished_summary(from);
  const Model model = read_model(from, summary);
  make_writable_folder(to.path());
  to.write_config(summary.config);
  to.write_weights(summary.config, model.weights);
  to.write_sample(model.sample);
  to.write_fields(model.stored_fields);
  write_summary(to, summary);  // last, since it marks the copy as whole
}

}  // namespace

std::optional<Config> find_source_run(Config& config) {
  if (source_named_by(config).empty()) return std::nullopt;
  const RunFolder folder(source_named_by(config));
  const Summary summary = read_sound_summary(folder);
  require_simple_cells(summary.config, folder.path().string());
  read_model(folder, summary);  // finds damage now
  config.replace("source", fs::canonical(folder.path()).string());
  return summary.config;
}

void provide_source(const RunFolder& folder, const Config& config, const Data& data,
                    const Compute& compute, Observer& observer) {
  const RunFolder own = folder.source();
  if (!takes_source(config)) return;
  if (own.holds_run() && read_summary(own).result_epochs > 0) {
    read_sound_summary(own);
    return;
  }
  if (!source_named_by(config).empty()) {
    copy_run(RunFolder(source_named_by(config)), own);
    return;
  }
  TrainOptions options{.configs = {"lgn-v1-2021"},
                       .settings = {"train.epochs=" + to_text(config.get("source_epochs"))},
                       .data = data.paths(),
                       .out = own.path(),
                       .resume = own.holds_run(),
                       .compute = compute};
  const Config simple = resolve_config(options.configs);
  std::vector<std::string> keys{"seed",          "data.seed", "data.npy",     "data.files",
                                "data.variable", "data.axes", "data.whitened"};
  keys.insert(keys.end(), kInherited.begin(), kInherited.end());
  for (const std::string& key : keys) {
    const bool moot = (key == "data.npy" && !data.contents(config).is_one_array_file) ||
                      (key == "data.variance" && !DataSettings{config}.sets_variance());
    if (!moot && config.get(key) != simple.get(key))
      options.settings.push_back(key + "=" + to_text(config.get(key)));
  }
  observer.note("First, the simple cells.");
  try {
    train(options, observer);
  } catch (const Stopped&) {
    throw Stopped("stopped. To continue: " + resume_command(folder));
  }
  observer.note("Now the complex cells.");
}

}  // namespace evs
