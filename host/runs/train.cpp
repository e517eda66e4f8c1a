#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/fit/schedule.h"
#include "host/runs/init_run.h"
#include "host/runs/resolve.h"
#include "host/runs/resume.h"
#include "host/runs/runner.h"
#include "host/runs/source_run.h"

namespace evs {
namespace {

/// A run's settings and data, checked as far as they can be without loading anything.
struct Plan {
  Config config;
  Data data;
};

Plan plan_new(const TrainOptions& options, const Held& held) {
  const Config config = resolve_one(request_of(options, held));
  Plan plan{config, data_for_new_runs(options, held, {&config, 1})};
  settle({&plan.config, 1}, plan.data, source_finder(held.runs));
  return plan;
}

Plan plan_resumed(const TrainOptions& options, const Held& held, const Summary& stored) {
  Data source = held.data
                    ? *held.data
                    : find_stored_data(options.data, stored.data.paths,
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
  if (stored != nullptr && DataSettings{config}.shape().frames > 1) {
    const bool movie = std::ranges::contains(stored->summary.data.notes, kMovieNote);
    config.replace("data.motion", std::string(movie ? "movie" : "drift"));
  }
  return config;
}

/// For a run that has all of its epochs and files: measures it again if that is asked for.
void revisit(OpenRun& run, const Config& config, const Analyst& analyst, Observer& observer) {
  observer.note(fmt::format("The run in {} has already finished.", run.folder()->path().string()));
  if (run.summary.config == config) return;
  for (const std::string& line : measure_again(*run.folder(), run.summary, config, analyst))
    observer.note(line);
}

/// A stored run goes on with whatever the device has, unless this command asked for a change.
void choose_precision(Config& config, const TrainOptions& options, const OpenRun* stored,
                      const Backend& backend, const Device& device) {
  settle_precision(config, precision_name(automatic_precision(backend)));
  const bool kept = stored != nullptr && stored->summary.config.canonical(kPrecisionKey) ==
                                             config.canonical(kPrecisionKey);
  if (!kept && demands_precision(options.settings))
    require_precision(backend, config, describe(device));
}

/// A GPU ends ten epochs in a fraction of a second, and would spend its time on checkpoints.
double checkpoint_seconds(const TrainOptions& options, const Device& device) {
  constexpr double kOnGpu = 10;
  return options.checkpoint_seconds > 0 || device.is_cpu() ? options.checkpoint_seconds : kOnGpu;
}

const char* noun_for_samples(const DataSettings& data) {
  if (data.are_clips()) return "clips";
  return data.frames > 1 ? "sequences" : "patches";
}

void announce(const OpenRun& run, const DeviceChoice& device, const PrecisionUsed& precision,
              Observer& observer) {
  const Config& config = run.summary.config;
  const DataSettings data{config};
  observer.note("Device: " + describe(device));
  observer.note(fmt::format("Data: {} training and {} validation {} from {}", data.patches,
                            data.validation_patches, noun_for_samples(data),
                            describe(run.summary.data)));
  for (const std::string& line : remarks(run.summary.data)) observer.note(line);
  if (run.summary.init && run.first_epoch() == 0)
    observer.note("Starting from the weights of " + run.summary.init->run);
  if (!precision.note.empty()) observer.note("Note: " + precision.note);
  observer.note(fmt::format(
      "Model: {} in {}{}", model_of(config).label(config), run.summary.precision(),
      run.first_epoch() > 0 ? fmt::format(", resumed after epoch {}", run.first_epoch()) : ""));
}

void show_epoch(const Progress& progress, Observer& observer) {
  observer.epoch(progress);
  if (progress.metrics[0].empty()) return;
  observer.progress(static_cast<double>(progress.epochs_done) / progress.epochs,
                    fmt::format("epoch {}/{}  loss {:.4f}", progress.epochs_done, progress.epochs,
                                progress.metrics[0][0].second));
}

[[noreturn]] void report_stop(const OpenRun& run) {
  const Summary& summary = run.summary;
  if (run.folder() == nullptr) {
    if (summary.status != Status::kFailed) throw Stopped("stopped");
    throw TrainingFailed(summary.failure + ". A lower train.learning_rate may help" +
                         (summary.precision() == "fp16" ? ", or train.precision=tf32" : ""));
  }
  const std::string kept =
      summary.epochs_done > 0
          ? fmt::format("the checkpoint of epoch {} is kept", summary.epochs_done)
          : "there was no checkpoint yet";
  if (summary.status == Status::kFailed) {
    const char* range = summary.precision() == "fp16"
                            ? "FP16 overflows above 65,504: --resume --set train.precision=tf32 "
                              "goes on without that limit. "
                            : "";
    throw TrainingFailed(
        fmt::format("{}; {}. {}A lower train.learning_rate may help, with a new --out",
                    summary.failure, kept, range));
  }
  throw Stopped(fmt::format("stopped; {}. To continue: {}", kept, resume_command(*run.folder())));
}

}  // namespace

Dataset samples_for(const TrainOptions& options, const Held& held) {
  const auto [config, data] = plan_new(options, held);
  return load_dataset(config, data, cpu_device(options.compute.threads).threads);
}

// NOLINTNEXTLINE(misc-no-recursion): a source is trained as a run, and has no source itself
std::shared_ptr<Run> train_run(const TrainOptions& options, const Held& held, Observer& observer) {
  const RunFolder folder(options.out);
  const bool in_memory = options.out.empty();
  if (in_memory && options.resume) throw InputError("only a run that has a folder can be resumed");
  RunHandle run = options.resume ? open_stored(folder) : nullptr;
  auto [config, data] = run ? plan_resumed(options, held, run->summary) : plan_new(options, held);
  if (!run && !in_memory) folder.require_unused();
  if (!run) require_fitting_init(config, held.runs);
  model_of(config).check(config);
  const DeviceChoice choice =
      choose_device(options.compute.device, options.compute.threads, cohort_bytes(config, 1));
  const Device& device = choice.devices.front();
  require_room(cohort_bytes(config, 1), device);
  std::vector<std::string> findings;
  Runner runner(device,
                {.stop = observer.stop,
                 .checkpoint_seconds = checkpoint_seconds(options, device),
                 .on_epoch = [&](const Progress& progress) { show_epoch(progress, observer); },
                 .on_end = [&](const OpenRun& /*run*/, const auto& lines) { findings = lines; }});
  choose_precision(config, options, run.get(), runner.backend(), device);
  if (run) require_same_member(folder, run->summary.config, config);
  auto samples = std::make_shared<const Dataset>(
      load_dataset(as_first_read(config, run.get()), data, device.threads));
  if (run && run->summary.finished() && identity_of(run->summary.config) == identity_of(config) &&
      run->summary.data.hash == samples->origin.hash) {
    if (folder.has_whole_results(config)) {
      revisit(*run, config, {runner.backend(), device.threads}, observer);
      return nullptr;
    }
    if (folder.has_checkpoint())
      observer.note("The run has lost files, which are rebuilt from its checkpoint.");
  }
  auto result = in_memory ? std::make_shared<Run>(Run{{config, samples->origin}}) : nullptr;
  if (result) run = open_in_memory("", result, held.measuring);
  if (!run) run = open_run(folder, config, *samples, /*may_exist=*/false);
  const PrecisionUsed precision = runner.begin(*run, config, *samples);
  observer.training_begins();
  provide_basis(*run, data, options.compute, held.runs, observer);
  announce(*run, choice, precision, observer);
  runner.train({run}, ResidentData(runner.backend(), std::move(samples)), 1);  // which frees them
  runner.finish();
  if (result ? !result->model : findings.empty()) report_stop(*run);
  for (const std::string& line : findings) observer.note(line);
  if (!result && run->summary.status == Status::kFailed)
    throw TrainingFailed("the run failed, because " + run->summary.failure);
  return result;
}

void train(const TrainOptions& options, Observer& observer) {
  if (options.out.empty()) throw InputError("--out must name a folder");
  train_run(options, {}, observer);
}

}  // namespace evs
