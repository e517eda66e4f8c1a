#include "host/runs/runner.h"

#include <fmt/format.h>

#include "host/base/interruption.h"
#include "host/base/stopwatch.h"
#include "host/fit/stage_information.h"
#include "kernels/cpu/backend.h"
#include "kernels/cpu/cores.h"

namespace evs {
namespace {

void add_if_changed(std::vector<std::string>& history, const std::string& entry) {
  if (history.empty() || history.back() != entry) history.push_back(entry);
}

void save_checkpoint(OpenRun& run, Checkpoint checkpoint, double seconds) {
  run.summary.epochs_done = checkpoint.epochs_done();
  run.summary.training_seconds = seconds;
  run.keep_checkpoint(std::move(checkpoint));
}

void save_failure(OpenRun& run, const std::string& reason, const Array& history) {
  run.summary.status = Status::kFailed;
  run.summary.failure = reason;
  run.keep_failure(history);
}

/// Checks that a stored run had the same data, and reads its checkpoint.
std::optional<Checkpoint> stored_checkpoint(const RunFolder& folder, const Summary& summary,
                                            const Config& config, const Dataset& data) {
  if (summary.data.hash != data.origin.hash) {
    throw InputError(
        fmt::format("the run in {} learned from other data: these patches differ from its own",
                    folder.path().string()));
  }
  std::optional<Checkpoint> checkpoint = folder.read_checkpoint(config);
  if (summary.result_epochs > 0 && !checkpoint) {
    throw InputError(
        fmt::format("the run in {} has no checkpoint.safetensors, so it cannot be continued",
                    folder.path().string()));
  }
  return checkpoint;
}

}  // namespace

// A single core has nothing to gain from a second thread. A cohort's files all fall due at once.
Runner::Runner(Device device, RunnerOptions options)
    : device_(std::move(device)),
      options_(std::move(options)),
      writer_(device_.is_cpu() && device_.threads == 1 ? 0 : 1, options_.hand_over ? 512 : 4) {}

PrecisionUsed Runner::begin(OpenRun& run, const Config& config, const Dataset& data) const {
  const PrecisionUsed used = precision_on(*backend_, config);
  Summary& summary = run.summary;
  if (const RunFolder* folder = run.folder())
    run.checkpoint = stored_checkpoint(*folder, summary, config, data);
  summary.config = config;
  summary.data = data.origin;  // the images may have moved
  summary.status = Status::kUnfinished;
  summary.failure.clear();
  summary.epochs_done = run.first_epoch();
  if (summary.epochs_done == 0) summary.precisions.clear();  // nothing is left of their work
  add_if_changed(summary.devices, describe(device_));
  add_if_changed(summary.precisions, precision_name(used.precision));
  run.keep_beginning(data);
  return used;
}

/// A kill can fall between two runs' checkpoints, and the runs that they are built on may have been
/// trained again between the times at which they copied them.
void Runner::train(const std::vector<RunHandle>& runs, const ResidentData& data, int width) {
  std::map<std::tuple<int, std::string, std::string>, std::vector<RunHandle>> alike;
  for (const RunHandle& run : runs) {
    const auto [source, start] = run->basis();
    alike[{run->first_epoch(), source ? checksum_of(source->weights) : "", checksum_of(start)}]
        .push_back(run);
  }
  for (const auto& [key, together] : alike) train_cohort(together, data, width);
}

void Runner::train_cohort(const std::vector<RunHandle>& runs, const ResidentData& data, int width) {
  std::vector<Config> configs;
  std::vector<double> earlier_seconds;
  for (const RunHandle& run : runs) {
    configs.push_back(run->summary.config);
    earlier_seconds.push_back(run->summary.training_seconds);
  }
  const Stopwatch since_start;
  Stopwatch since_checkpoint;
  const auto checkpoint_due = [&,
                               interval = EpochSettings{configs[0]}.checkpoint_every](int epochs) {
    if (runs[0]->folder() == nullptr) return false;  // nothing could resume from it
    if (interval == 0 || options_.checkpoint_seconds <= 0)
      return interval > 0 && epochs % interval == 0;
    const bool due = since_checkpoint.seconds() >= options_.checkpoint_seconds && writer_.idle();
    if (due) since_checkpoint = {};
    return due;
  };
  const TrainingHooks hooks{
      .stopped = [&] { return options_.stop.load(); },
      .checkpoint_due = checkpoint_due,
      .on_epoch =
          [&](Progress progress) {
            for (const RunHandle& run : runs) progress.runs.push_back(run->name);
            options_.on_epoch(progress);
          },
      .on_checkpoint =
          [&](int member, Checkpoint state) {
            writer_.add([run = runs[member], state = std::move(state),
                         seconds = earlier_seconds[member] + since_start.seconds()]() mutable {
              save_checkpoint(*run, std::move(state), seconds);
            });
          },
      .on_snapshot =
          [&](int member, int epoch, std::vector<LayerFields> fields) {
            writer_.add([run = runs[member], epoch, fields = std::move(fields)]() mutable {
              run->keep_snapshot(epoch, std::move(fields));
            });
          },
      .on_failure =
          [&](int member, const std::string& reason, const Array& history) {
            writer_.add([this, run = runs[member], reason, history] {
              save_failure(*run, reason, history);
              options_.on_end(*run, {});
            });
          }};
  Trainer trainer(*backend_, configs, data, runs[0]->basis(), width, hooks);
  for (int member = 0; member < std::ssize(runs); ++member) {
    if (auto checkpoint = std::exchange(runs[member]->checkpoint, std::nullopt))
      trainer.restore(member, std::move(*checkpoint));
  }
  trainer.train();
  if (!trainer.done()) return;
  trainer.with_models([&](int member, Model model) {
    save_result({runs[member], std::make_shared<Model>(std::move(model)), data.host});
  });
}

/// On a CPU with cores to spare, the information is measured beside the rest of the analysis.
std::vector<std::string> Runner::Trained::conclude(Analyst analyst) const {
  const bool aside = analyst.backend.reads_host_memory() && analyst.threads > 1;
  const auto own = aside ? cpu::make_backend(analyst.threads / 2) : nullptr;
  std::packaged_task measure([&, stop = Interruption::flag()] {
    const Interruption interruption(stop);
    model->information = measure_information(*model, *data, own ? *own : analyst.backend);
  });
  const std::shared_future<void> measured = measure.get_future();
  const std::jthread thread = aside ? cpu::start_thread(std::ref(measure)) : std::jthread();
  analyst.await_information = [&] {
    if (!aside && measured.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
      measure();
    measured.get();
  };
  std::vector<std::string> lines = run->finish(model, analyst);
  analyst.await_information();  // a run in memory may leave its analysis for later
  return lines;
}

void Runner::save_result(const Trained& trained) {
  if (!options_.hand_over) unmeasured_.push_back(trained);
  writer_.add([this, trained] {
    trained.run->keep_model(*trained.model);
    if (!options_.hand_over) return;
    // The job may outlive this runner, and so has a stream of its own.
    options_.hand_over([trained, device = device_, on_end = options_.on_end] {
      on_end(*trained.run, trained.conclude({*device.open(), 1}));
    });
  });
}

void Runner::finish(bool with_analysis) {
  writer_.finish();
  for (const Trained& trained : std::exchange(unmeasured_, {})) {
    if (with_analysis)
      options_.on_end(*trained.run, trained.conclude({*backend_, device_.threads}));
  }
}

}  // namespace evs
