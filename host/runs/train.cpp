#include "evs/train.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/base/memory.h"
#include "host/config/schema.h"
#include "host/engine/device.h"
#include "host/fit/settle.h"
#include "host/fit/trainer.h"
#include "host/models/precision.h"
#include "host/models/resident_data.h"
#include "host/runs/resolve.h"
#include "host/runs/results.h"
#include "host/runs/source_run.h"

namespace evs {
namespace {

/// A run's settings and data, checked as far as they can be without loading anything.
struct Plan {
  Config config;
  DataSource source;
};

Plan plan_new(const TrainOptions& options, const RunFolder& folder) {
  Plan plan{resolve_config(options.configs, options.settings), DataSource(options.data)};
  settle(plan.config, plan.source);
  folder.require_unused();
  return plan;
}

Plan plan_resumed(const TrainOptions& options, const Summary& stored) {
  DataSource source = find_stored_data(options.data, stored.data.paths,
                                       stored.former ? Defaults::kFormer : Defaults::kCurrent);
  Config config = resumed_config(stored, read_request(options.configs, options.settings), source);
  return {std::move(config), std::move(source)};
}

/// A sweep finds its runs by their settings.
void require_same_member(const RunFolder& folder, const Config& stored, const Config& wanted) {
  const fs::path sweep = fs::canonical(folder.path()).parent_path().parent_path();
  if (identity_of(stored) == identity_of(wanted) || !fs::exists(sweep / "sweep.json") ||
      !fs::exists(sweep / "runs") || !fs::equivalent(sweep / "runs", folder.path() / ".."))
    return;
  throw InputError(
      fmt::format("that change would take the run out of the sweep in {}: copy its folder "
                  "elsewhere, and resume the copy",
                  sweep.string()));
}

/// A stored run's pictures are a movie or stills as they were when it began.
Config as_first_read(Config config, const OpenRun* stored) {
  if (stored != nullptr && config.integer("data.frames") > 1) {
    const bool movie = std::ranges::count(stored->summary.data.notes, kMovieNote) > 0;
    config.set("data.motion", std::string(movie ? "movie" : "drift"));
  }
  return config;
}

/// For a run that has all of its epochs and files: measures it again if that is asked for.
void revisit(OpenRun& run, const Config& config, Backend& backend, int threads,
             Observer& observer) {
  observer.note(fmt::format("The run in {} has already finished.", run.folder.path().string()));
  if (run.summary.config == config) return;
  for (const std::string& line : measure_again(run.folder, run.summary, config, backend, threads))
    observer.note(line);
}

void require_room(const Config& config, const Device& device) {
  const double needed = training_bytes(config);
  if (const double free = device.free_memory(); needed > free) {
    throw InputError(fmt::format("the model and its patches need {} of memory, and {} has {}",
                                 format_bytes(needed), device.name, format_bytes(free)));
  }
}

/// A stored run goes on with whatever the device has, unless this command asked for a change.
void choose_precision(Config& config, const TrainOptions& options, const OpenRun* stored,
                      const Backend& backend, const Device& device) {
  settle_precision(config, precision_name(automatic_precision(backend)));
  const bool kept = stored != nullptr && stored->summary.config.canonical(kPrecisionKey) ==
                                             config.canonical(kPrecisionKey);
  if (!kept && demands_precision(options.settings))
    require_precision(backend, config, describe({{device}, ""}));
}

/// A GPU ends ten epochs in a fraction of a second, and would spend its time on checkpoints.
double checkpoint_seconds(const TrainOptions& options, const Device& device) {
  constexpr double kOnGpu = 10;
  return options.checkpoint_seconds > 0 || device.is_cpu() ? options.checkpoint_seconds : kOnGpu;
}

void announce(const OpenRun& run, const Dataset& data, const DeviceChoice& device,
              const PrecisionUsed& precision, Observer& observer) {
  const Config& config = run.summary.config;
  observer.note("Device: " + describe(device));
  observer.note(fmt::format(
      "Data: {} training and {} validation {} from {}", config.integer("data.patches"),
      config.integer("data.validation_patches"),
      config.integer("data.frames") > 1 ? "sequences" : "patches", describe(data.origin)));
  for (const std::string& line : remarks(data.origin)) observer.note(line);
  if (!precision.note.empty()) observer.note("Note: " + precision.note);
  observer.note(fmt::format(
      "Model: {} in {}{}", model_of(config).label(config), run.summary.precision(),
      run.first_epoch() > 0 ? fmt::format(", resumed after epoch {}", run.first_epoch()) : ""));
}

/// Returns false if it was stopped first.
bool run_epochs(const std::shared_ptr<OpenRun>& run, const Dataset& data, Backend& backend,
                double checkpoint_seconds, Observer& observer) {
  const int epochs = run->summary.config.integer("train.epochs");
  bool ended = false;
  const ResidentData resident(backend, data);
  JobQueue writer(1, 4);
  const auto on_epoch = [&](int done, const std::vector<Metrics>& metrics) {
    if (metrics.empty()) return;
    observer.progress(static_cast<double>(done) / epochs,
                      fmt::format("epoch {}/{}  loss {:.4f}", done, epochs, metrics[0][0]));
  };
  train_cohort(backend, resident.view(), {run},
               {.writer = writer,
                .stop = observer.stop,
                .checkpoint_seconds = checkpoint_seconds,
                .on_epoch = on_epoch,
                .on_end = [&](const auto&) { ended = true; }});
  writer.finish();
  return ended;
}

[[noreturn]] void report_stop(const OpenRun& run) {
  const Summary& summary = run.summary;
  const std::string kept =
      summary.epochs_done > 0
          ? fmt::format("the checkpoint of epoch {} is kept", summary.epochs_done)
          : "there was no checkpoint yet";
  if (summary.status == "failed") {
    const char* range = summary.precision() == "fp16"
                            ? "FP16 overflows above 65,504: --resume --set train.precision=tf32 "
                              "goes on without that limit. "
                            : "";
    throw std::runtime_error(
        fmt::format("{}; {}. {}A lower train.learning_rate may help, with a new --out",
                    summary.failure, kept, range));
  }
  throw std::runtime_error(
      fmt::format("stopped; {}. To continue: {}", kept, resume_command(run.folder)));
}

}  // namespace

void train(const TrainOptions& options, Observer& observer) {
  const RunFolder folder(options.out);
  std::shared_ptr<OpenRun> run = options.resume ? open_stored(folder) : nullptr;
  auto [config, source] = run ? plan_resumed(options, run->summary) : plan_new(options, folder);
  model_of(config).check(config);
  const DeviceChoice choice =
      choose_device(options.compute.device, options.compute.threads, training_bytes(config));
  const Device& device = choice.devices.front();
  require_room(config, device);
  const auto backend = device.open();
  choose_precision(config, options, run.get(), *backend, device);
  const PrecisionUsed precision = precision_on(*backend, config);
  if (run) require_same_member(folder, run->summary.config, config);

  Dataset data = load_dataset(as_first_read(config, run.get()), source, device.threads);
  if (run && run->summary.finished() && identity_of(run->summary.config) == identity_of(config) &&
      run->summary.data.hash == data.origin.hash) {
    if (folder.has_whole_results(config))
      return revisit(*run, config, *backend, device.threads, observer);
    if (folder.has_checkpoint())
      observer.note("The run has lost files, which are rebuilt from its checkpoint.");
  }
  if (!run) run = open_new(folder, config, data);
  begin_training(*run, config, data, describe({{device}, ""}), precision.precision);
  observer.training_begins();
  provide_source(folder, config, source, options.compute, observer);
  announce(*run, data, choice, precision, observer);

  if (!run_epochs(run, data, *backend, checkpoint_seconds(options, device), observer) ||
      run->summary.status == "failed")
    report_stop(*run);
  data = {};  // the analysis can use the memory
  for (const std::string& line : finish_run(run->folder, run->summary, *backend, device.threads)) {
    observer.note(line);
  }
  if (run->summary.status == "failed")
    throw std::runtime_error("the run failed, because " + run->summary.failure);
}

}  // namespace evs
