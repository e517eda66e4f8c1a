#include "host/runs/sweep/streams.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/fit/trainer.h"
#include "host/models/precision.h"
#include "host/runs/results.h"
#include "host/runs/source_run.h"
#include "host/runs/sweep/data_cache.h"
#include "kernels/cpu/cores.h"

namespace evs {
namespace {

using RunHandle = std::shared_ptr<OpenRun>;

class Runner {
 public:
  Runner(const SweepPlan& plan, const Schedule& schedule, const std::vector<Device>& devices,
         double checkpoint_seconds, Observer& observer)
      : plan_(plan),
        schedule_(schedule),
        devices_(devices),
        checkpoint_seconds_(checkpoint_seconds),
        observer_(observer),
        data_(plan.source, devices[0].threads),
        // On the CPU every core is taken, so each writes and analyses its own runs.
        analysts_(devices[0].is_cpu() ? 0 : devices[0].threads, kMostWaiting) {
    for (const CohortPlan& cohort : schedule.cohorts) {
      for (const SweepRun* run : cohort.runs) {
        epochs_wanted_ +=
            run->config.integer("train.epochs") - (run->stored ? run->stored->epochs_done : 0);
        ++runs_wanted_;
      }
    }
  }

  Leftovers run() {
    const size_t workers = std::min(schedule_.cohorts.size(), schedule_.streams * devices_.size());
    next_ = workers;
    std::vector<std::jthread> threads;
    threads.reserve(workers);
    for (size_t i = 0; i < workers; ++i)
      threads.emplace_back([this, i] { guarded([&] { work(i); }); });
    threads.clear();
    analysts_.finish();
    if (failure_) std::rethrow_exception(failure_);
    return left_;
  }

 private:
  static constexpr size_t kMostWaiting = 512;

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
    use_all_places();
    // One thread a model on the CPU, even with cores to spare, so that its neighbours never matter.
    const Device device = devices_[0].is_cpu() ? cpu_device(1) : devices_[worker % devices_.size()];
    const auto backend = device.open();
    // Each stream has its own, which keeps a run's files in order.
    JobQueue writer(device.is_cpu() ? 0 : 1, kMostWaiting);
    std::shared_ptr<const DataCache::Entry> data;
    std::string key;
    for (size_t i = worker; i < schedule_.cohorts.size() && !observer_.stop; i = next_++) {
      const CohortPlan& cohort = schedule_.cohorts[i];
      const Config& config = cohort.runs.front()->config;
      if (key != data_key(config)) data.reset();  // before the next one is loaded
      key = data_key(config);
      data = data_.get(config, device.name, *backend);
      const PrecisionUsed precision = precision_on(*backend, config);
      note_once(precision.note);
      // A kill can fall between two members' checkpoints.
      std::map<int, std::vector<RunHandle>> by_first_epoch;
      for (const SweepRun* run : cohort.runs) {
        if (auto opened = open(*run, *data->host, device, precision.precision)) {
          by_first_epoch[opened->first_epoch()].push_back(std::move(opened));
        }
      }
      for (auto& [epoch, runs] : by_first_epoch) {
        train_cohort(*backend, data->resident.view(), std::exchange(runs, {}),
                     hooks(writer, cohort.width));
      }
    }
    writer.finish();
  }

  void note_once(const std::string& note) {
    const std::scoped_lock lock(mutex_);
    if (!note.empty() && noted_.insert(note).second) observer_.note("Note: " + note);
  }

  /// Null if it cannot be trained, or if another process has finished it meanwhile.
  RunHandle open(const SweepRun& run, const Dataset& data, const Device& device,
                 Precision precision) {
    const RunFolder folder = plan_.folder.run(run.name);
    try {
      RunHandle opened = open_stored_or_new(folder, run.config, data);
      if (identity_of(opened->summary.config) != identity_of(run.config)) {
        throw InputError(folder.path().string() + " holds a run with other settings");
      }
      const bool to_rebuild = run.lacks_results && !folder.has_whole_results(run.config);
      if (opened->summary.status != "unfinished" && !to_rebuild) return pass_over(run);
      begin_training(*opened, run.config, data, describe({{device}, ""}), precision);
      Observer silent;
      provide_source(folder, run.config, {}, {}, silent);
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

  RunHandle pass_over(const SweepRun& run) {
    advance(run.config.integer("train.epochs") - (run.stored ? run.stored->epochs_done : 0), 1);
    return nullptr;
  }

  TrainingHooks hooks(JobQueue& writer, int width) {
    return {.writer = writer,
            .stop = observer_.stop,
            .checkpoint_seconds = checkpoint_seconds_,
            .width = width,
            .on_epoch = [this](int, const auto& metrics) { advance(std::ssize(metrics), 0); },
            .on_end =
                [this](const RunHandle& run) {
                  // Guarded here, or one failed analysis would make a writer drop others'
                  // checkpoints.
                  analysts_.add([this, run] { guarded([&] { conclude(*run); }); });
                }};
  }

  void conclude(OpenRun& run) {
    if (run.summary.status != "failed") {
      if (observer_.stop) return;  // resuming will analyse it
      finish_run(run.folder, run.summary, *cpu_device(1).open(), 1);
    }
    if (run.summary.status == "failed") {
      const std::scoped_lock lock(mutex_);
      observer_.note(run.folder.path().filename().string() + " failed: " + run.summary.failure);
      epochs_wanted_ -= run.summary.config.integer("train.epochs") - run.summary.epochs_done;
    }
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
  double checkpoint_seconds_;
  Observer& observer_;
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
                       const std::vector<Device>& devices, double checkpoint_seconds,
                       Observer& observer) {
  return Runner(plan, schedule, devices, checkpoint_seconds, observer).run();
}

}  // namespace evs
