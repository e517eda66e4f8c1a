#include "host/runs/sweep/streams.h"

#include <fmt/format.h>

#include <set>

#include "host/base/memory.h"
#include "host/config/schema.h"
#include "host/runs/runner.h"
#include "host/runs/source_run.h"
#include "kernels/cpu/cores.h"

namespace evs {
namespace {

/// Keeps one copy of each set of patches on the host and one on each device, while any cohort uses
/// it.
class DataCache {
 public:
  DataCache(Data data, int threads) : data_(std::move(data)), threads_(threads) {}

  std::shared_ptr<const ResidentData> get(const Config& config, const std::string& device,
                                          Backend& backend) {
    const std::scoped_lock lock(mutex_);
    const std::string key = data_key(config);
    auto resident = on_devices_[device + key].lock();
    if (resident) return resident;
    auto patches = on_host_[key].lock();
    if (!patches) patches = std::make_shared<const Dataset>(load_dataset(config, data_, threads_));
    on_host_[key] = patches;
    on_devices_[device + key] = resident = std::make_shared<const ResidentData>(backend, patches);
    return resident;
  }

 private:
  Data data_;
  int threads_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const Dataset>> on_host_;
  std::map<std::string, std::weak_ptr<const ResidentData>> on_devices_;
};

int epochs_left(const PlannedRun& run) {
  return EpochSettings{run.config}.epochs - run.epochs_done;
}

/// Trained models wait for their analysis in memory, and no cohort begins while they take more
/// than about an eighth of it. That holds up training, and never the writing of a checkpoint.
size_t most_waiting(const Schedule& schedule) {
  double largest = 1;
  for (const CohortPlan& cohort : schedule.cohorts)
    largest = std::max(largest, model_of(cohort.runs[0].config).memory(cohort.runs[0].config));
  return static_cast<size_t>(std::clamp(host_memory() / 8 / largest, 1.0, 512.0));
}

/// On a GPU each has a stream of its own, and together they take up to half of the memory that the
/// schedule leaves. Beside its model, one holds up to two copies of 41,000 patches or responses.
int analysts_for(const Schedule& schedule, const Device& device) {
  if (device.is_cpu()) return 0;
  double bytes = 0;
  for (const CohortPlan& cohort : schedule.cohorts) {
    const Config& config = cohort.runs[0].config;
    bytes = std::max(bytes, 3 * model_of(config).memory(config) + dataset_bytes(config) / 2);
  }
  const double fitting = (device.free_memory() - schedule.peak_bytes) / 2 / (bytes + kStreamBytes);
  return static_cast<int>(std::clamp<double>(fitting, 1, device.threads));
}

class Streams {
 public:
  Streams(const SweepPlan& plan, const Schedule& schedule, const std::vector<Device>& devices,
          const StreamOptions& options, Observer& observer)
      : plan_(plan),
        schedule_(schedule),
        devices_(devices),
        options_(options),
        observer_(observer),
        data_(plan.data, devices[0].threads),
        analysts_(analysts_for(schedule, devices[0]), SIZE_MAX) {
    for (const CohortPlan& cohort : schedule.cohorts) {
      for (const PlannedRun& run : cohort.runs) epochs_wanted_ += epochs_left(run);
      runs_wanted_ += static_cast<int>(cohort.runs.size());
    }
  }

  Leftovers run() {
    const size_t workers = std::min(schedule_.cohorts.size(), schedule_.streams * devices_.size());
    next_ = workers;
    std::vector<std::jthread> threads;
    threads.reserve(workers);
    for (size_t i = 0; i < workers; ++i)
      threads.push_back(cpu::start_thread([this, i] { guarded([&] { work(i); }); }));
    threads.clear();
    analysts_.finish();
    if (failure_) std::rethrow_exception(failure_);
    return left_;
  }

 private:
  template <class Work>
  void guarded(const Work& body) {
    try {
      body();
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
      observer_.stop = true;
    }
  }

  void work(size_t worker) {
    // One thread a model on the CPU, even with cores to spare, so that its neighbours never matter.
    const Device device = devices_[0].is_cpu() ? cpu_device(1) : devices_[worker % devices_.size()];
    Runner runner(device, options_for(device));
    std::shared_ptr<const ResidentData> data;
    std::string key;
    for (size_t i = worker; i < schedule_.cohorts.size() && !observer_.stop; i = next_++) {
      analysts_.wait_until_fewer_than(most_waiting_);
      const CohortPlan& cohort = schedule_.cohorts[i];
      const Config& config = cohort.runs.front().config;
      if (key != data_key(config)) data.reset();  // before the next one is loaded
      key = data_key(config);
      data = data_.get(config, device.name, runner.backend());
      std::vector<RunHandle> runs;
      for (const PlannedRun& run : cohort.runs) {
        if (RunHandle opened = open(run, *data->host, runner)) runs.push_back(std::move(opened));
      }
      runner.train(runs, *data, cohort.width);
      if (device.is_cpu()) runner.finish(!observer_.stop);  // else resuming will analyse it
    }
    runner.finish();
  }

  /// On the CPU every core is taken, so each analyses its own runs.
  RunnerOptions options_for(const Device& device) {
    RunnerOptions options{
        .stop = observer_.stop,
        .checkpoint_seconds = options_.checkpoint_seconds,
        .on_epoch =
            [this](const Progress& p) {
              tell_epoch(p);
              advance(std::ssize(p.metrics) - std::ranges::count(p.metrics, Measurements{}), 0);
            },
        .on_end = [this](const OpenRun& run, const auto& /*findings*/) { conclude(run); }};
    if (device.is_cpu()) return options;
    options.hand_over = [this](const std::function<void()>& analysis) {
      // Guarded here, or one failed analysis would make a writer drop others' checkpoints.
      analysts_.add([this, analysis] {
        if (!observer_.stop) guarded(analysis);
      });
    };
    return options;
  }

  void tell_epoch(const Progress& progress) {
    const std::scoped_lock lock(mutex_);
    observer_.epoch(progress);
  }

  void note_once(const std::string& note) {
    const std::scoped_lock lock(mutex_);
    if (!note.empty() && noted_.insert(note).second) observer_.note("Note: " + note);
  }

  /// Null if it cannot be trained, or if another process has finished it meanwhile.
  RunHandle open(const PlannedRun& run, const Dataset& data, const Runner& runner) {
    const RunFolder folder = plan_.folder.run(run.name);
    try {
      RunHandle opened = plan_.folder.is_real()
                             ? open_run(folder, run.config, data, /*may_exist=*/true)
                             : open_kept(run, data);
      if (identity_of(opened->summary.config) != identity_of(run.config)) {
        throw InputError(folder.path().string() + " holds a run with other settings");
      }
      const bool to_rebuild = opened->summary.finished() && folder.has_checkpoint() &&
                              !folder.has_whole_results(run.config);
      if (opened->summary.status != Status::kUnfinished && !to_rebuild) return pass_over(run);
      note_once(runner.begin(*opened, run.config, data).note);
      Observer silent;
      provide_basis(*opened, {}, {}, plan_.known, silent);
      return opened;
    } catch (const FolderInUse&) {
      const std::scoped_lock lock(mutex_);
      left_.busy.push_back(run.name);
    } catch (const InputError& error) {
      const std::scoped_lock lock(mutex_);
      observer_.note(left_.problems.emplace_back(error.what()));
    }
    return pass_over(run);
  }

  RunHandle open_kept(const PlannedRun& run, const Dataset& data) {
    const std::scoped_lock lock(mutex_);
    return open_in_memory(
        run.name, left_.runs[run.name] = std::make_shared<Run>(Run{{run.config, data.origin}}),
        Measuring::kAtOnce);
  }

  RunHandle pass_over(const PlannedRun& run) {
    advance(epochs_left(run), 1);
    return nullptr;
  }

  void conclude(const OpenRun& run) {
    const Summary& summary = run.summary;
    const std::string name = name_with_settings(run.name, summary.config, varying_keys_);
    if (const std::scoped_lock lock(mutex_); summary.status == Status::kFailed) {
      observer_.note(name + " failed: " + summary.failure);
      epochs_wanted_ -= EpochSettings{summary.config}.epochs - summary.epochs_done;
    } else {
      observer_.note(fmt::format("{} ended with a loss of {:.5g}", name,
                                 measurement(summary.measurements, "loss")));
    }
    options_.on_run_end();
    advance(0, 1);
  }

  void advance(int64_t epochs, int runs) {
    const std::scoped_lock lock(mutex_);
    epochs_done_ += epochs;
    runs_done_ += runs;
    // A run's analysis counts as one more epoch.
    const double share = static_cast<double>(epochs_done_ + runs_done_) /
                         static_cast<double>(std::max<int64_t>(epochs_wanted_, 0) + runs_wanted_);
    observer_.progress(runs_done_ == runs_wanted_ ? 1 : std::min(share, 0.999),
                       fmt::format("{}/{} runs done", runs_done_, runs_wanted_));
  }

  const SweepPlan& plan_;
  const Schedule& schedule_;
  const std::vector<Device>& devices_;
  const StreamOptions& options_;
  Observer& observer_;
  std::vector<std::string> varying_keys_ = varying_keys(plan_.grid);
  size_t most_waiting_ = most_waiting(schedule_);
  DataCache data_;
  std::atomic<size_t> next_ = 0;

  std::mutex mutex_;  ///< guards the observer and the rest of this group
  int64_t epochs_wanted_ = 0;
  int64_t epochs_done_ = 0;
  int runs_wanted_ = 0;
  int runs_done_ = 0;
  Leftovers left_;
  std::set<std::string> noted_;
  std::exception_ptr failure_;

  JobQueue analysts_;  // last, since its jobs use all of the above
};

}  // namespace

Leftovers run_schedule(const SweepPlan& plan, const Schedule& schedule,
                       const std::vector<Device>& devices, const StreamOptions& options,
                       Observer& observer) {
  return Streams(plan, schedule, devices, options, observer).run();
}

}  // namespace evs
