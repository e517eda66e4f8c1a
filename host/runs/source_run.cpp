#include "host/runs/source_run.h"

#include "evs/error.h"

namespace evs {
namespace {

void require_sound_source(const Summary& summary, const std::string& name) {
  if (summary.status == Status::kFailed && !summary.caution.empty())
    throw InputError(name + " cannot be a source, because " + summary.failure);
}

/// For the simple cells of a run that names none: they see the data as it does.
std::vector<std::string> simple_settings(const Config& config, const Config& simple,
                                         const Data& data) {
  std::vector<std::string> settings{"train.epochs=" + to_text(config.get("source_epochs"))};
  std::vector<std::string> keys{"seed",          "data.seed", "data.npy",     "data.files",
                                "data.variable", "data.axes", "data.whitened"};
  keys.append_range(kInherited);
  for (const std::string& key : keys) {
    const bool moot = (key == "data.npy" && !data.contents(config).is_one_array_file) ||
                      (key == "data.variance" && !DataSettings{config}.sets_variance());
    if (!moot && config.get(key) != simple.get(key))
      settings.push_back(key + "=" + to_text(config.get(key)));
  }
  return settings;
}

// NOLINTNEXTLINE(misc-no-recursion): a source is trained as a run, and has no source itself
void train_source(OpenRun& run, const Data& data, const Compute& compute, Observer& observer) {
  const RunFolder* folder = run.folder();
  TrainOptions options{.configs = {"lgn-v1-2021"},
                       .out = folder != nullptr ? folder->source().path() : "",
                       .resume = folder != nullptr && folder->source().holds_run(),
                       .compute = compute};
  options.settings = simple_settings(run.summary.config, resolve_config(options.configs), data);
  observer.note("First, the simple cells.");
  try {
    const std::shared_ptr<const Run> source = train_run(options, {.data = data}, observer);
    if (source) {
      require_sound_source(source->summary, "the simple cells");
      run.keep_source(source);
    }
  } catch (const Stopped&) {
    if (folder == nullptr) throw;
    throw Stopped("stopped. To continue: " + resume_command(*folder));
  }
  observer.note("Now the complex cells.");
}

// NOLINTNEXTLINE(misc-no-recursion): a source is trained as a run, and has no source itself
void provide_source(OpenRun& run, const Data& data, const Compute& compute, const KnownRuns& known,
                    Observer& observer) {
  if (const RunFolder* folder = run.folder(); folder != nullptr && folder->source().holds_run()) {
    const Summary own = read_summary(folder->source());
    if (own.result_epochs > 0) return require_sound_source(own, folder->source().path().string());
  }
  const std::string name = source_named_by(run.summary.config);
  name.empty() ? train_source(run, data, compute, observer) : run.keep_source(known.find(name));
}

void provide_start(OpenRun& run, const KnownRuns& known) {
  const std::string name = InitSetting{run.summary.config}.run;
  if (name.empty() || run.first_epoch() > 0 || !run.basis().start.empty()) return;
  const auto init = known.find(name);
  const Tensors& weights = init->model->weights;
  run.summary.init = {name, checksum_of(weights), init->summary.result_epochs,
                      describe(init->summary.data)};
  run.keep_start(weights);
}

}  // namespace

FindSource source_finder(const KnownRuns& known) {
  return [known](Config& config) -> std::optional<Config> {
    const std::string name = source_named_by(config);
    if (name.empty()) return std::nullopt;
    const Summary& summary = known.find(name)->summary;
    require_sound_source(summary, name);
    require_simple_cells(summary.config, name);
    config.replace("source", known.full_name(name));
    return summary.config;
  };
}

// NOLINTNEXTLINE(misc-no-recursion): a source is trained as a run, and has no source itself
void provide_basis(OpenRun& run, const Data& data, const Compute& compute, const KnownRuns& known,
                   Observer& observer) {
  if (takes_source(run.summary.config)) provide_source(run, data, compute, known, observer);
  provide_start(run, known);
}

}  // namespace evs
