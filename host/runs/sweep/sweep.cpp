#include "evs/sweep.h"

#include <fmt/format.h>

#include <set>
#include <thread>

#include "host/base/memory.h"
#include "host/base/parallel.h"
#include "host/models/model_type.h"
#include "host/models/precision.h"
#include "host/report/progress.h"
#include "host/runs/resolve.h"
#include "host/runs/results.h"
#include "host/runs/sweep/estimate.h"
#include "host/runs/sweep/fresh_page.h"
#include "host/runs/sweep/groups.h"
#include "host/runs/sweep/streams.h"

namespace evs {
namespace {

struct Work {
  SweepPlan plan;
  DeviceChoice choice;
  Schedule schedule;
};

/// What the sweep already holds goes on with whatever the device has.
void require_new_precisions(const SweepPlan& plan, const Backend& backend, const Device& device) {
  std::set<std::string> accepted;
  for (const Config& stored : plan.folder.read_grid())
    accepted.insert(stored.canonical(kPrecisionKey));
  for (const SweepRun& run : plan.runs) {
    if (!run.is_over() && accepted.insert(run.config.canonical(kPrecisionKey)).second)
      require_precision(backend, run.config, describe(device));
  }
}

Work plan_work(const SweepOptions& options, const Held& held) {
  SweepRequest request = read_sweep_request(options, held);
  require_measurements(options.plots, request.grid);
  const auto& [wanted, threads] = options.train.compute;
  DeviceChoice choice = choose_devices(wanted, threads, least_memory(request.grid));
  auto backend = choice.devices.front().open();
  SweepPlan plan =
      plan_sweep(std::move(request), options, precision_name(automatic_precision(*backend)));
  if (demands_precision(options.train.settings))
    require_new_precisions(plan, *backend, choice.devices.front());
  backend.reset();  // its memory is free for the streams
  double memory = INFINITY;
  for (const Device& device : choice.devices) memory = std::min(memory, device.free_memory());
  std::vector<PlannedRun> runs;
  runs.reserve(plan.runs.size());
  for (const SweepRun& run : plan.runs)
    runs.push_back({run.name, run.config, run.stored ? run.stored->epochs_done : 0, run.is_over()});
  Schedule schedule =
      make_schedule(runs, choice.devices, memory, {options.cohort, options.streams});
  return {std::move(plan), std::move(choice), std::move(schedule)};
}

std::string describe_work(const SweepPlan& plan, const Schedule& schedule,
                          const DeviceChoice& choice) {
  const auto over = std::ranges::count_if(plan.runs, &SweepRun::is_over);
  std::string runs = fmt::format("Runs: {} to train, {} over", std::ssize(plan.runs) - over, over);
  if (schedule.cohorts.empty()) return runs;
  const std::string memory = format_bytes(schedule.peak_bytes);
  if (choice.devices.front().is_cpu()) {
    return fmt::format("{}; {} at a time, in about {}", runs, schedule.streams, memory);
  }
  return fmt::format("{}; {} cohorts of up to {}, with {} at a time on each GPU, in about {}", runs,
                     schedule.cohorts.size(),
                     std::ranges::max(schedule.cohorts, {}, &CohortPlan::width).width,
                     schedule.streams, memory);
}

/// Returns false if it was stopped first.
bool wait_for_others(const SweepPlan& plan, const std::vector<std::string>& busy,
                     Observer& observer) {
  observer.note(fmt::format("Waiting for {} that another process is training.",
                            busy.size() == 1 ? "a run" : fmt::format("{} runs", busy.size())));
  for (const std::string& name : busy) {
    while (!observer.stop && !FolderLock::try_take(plan.folder.run(name).path()))
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  return !observer.stop;
}

/// Runs that were over already take on the analysis.* settings that this command asks for. Returns
/// a line for each that is too damaged for that.
std::vector<std::string> measure_stored_again(const SweepPlan& plan, int threads,
                                              Observer& observer) {
  std::vector<std::string> problems(plan.runs.size());
  parallel_for(static_cast<int>(plan.runs.size()), threads, [&](int i) {
    const SweepRun& run = plan.runs[i];
    if (observer.stop || run.status() != Status::kFinished || run.stored->config == run.config)
      return;
    const RunFolder folder = plan.folder.run(run.name);
    try {
      const FolderLock lock = FolderLock::wait_for(folder.path());
      Summary summary = read_summary(folder);
      if (summary.config != run.config)
        measure_again(folder, summary, run.config, {*cpu_device(1).open()});
    } catch (const InputError& error) {
      problems[i] = error.what();
    }
  });
  std::erase(problems, "");
  return problems;
}

[[noreturn]] void report_stop(const SweepOptions& options) {
  if (options.train.out.empty()) throw Stopped("stopped");
  const std::string shard =
      options.shards > 1 ? fmt::format(" --shard {}/{}", options.shard, options.shards) : "";
  throw Stopped(fmt::format(
      "stopped, with every run's progress kept. To continue: evs_cuda sweep --resume{} --out {}",
      shard, shell_word(options.train.out)));
}

/// A sentence on this shard's runs that did not finish, or nothing.
std::string failures_in(const SweepPlan& plan, const std::vector<SweepRun>& runs,
                        const std::vector<std::string>& problems) {
  std::set<std::string> ours;
  for (const SweepRun& run : plan.runs) ours.insert(run.name);
  std::vector<std::string> failures = problems;
  for (const SweepRun& run : runs) {
    if (run.failure().empty() || !ours.contains(run.name)) continue;
    std::string advice = run.stored ? "" : "; remove that run's folder to train it again";
    if (run.stored && run.stored->precision() == "fp16" && run.stored->result_epochs == 0)
      advice = "; train.precision=tf32 has more range than FP16";
    failures.push_back(run.name + ": " + run.failure() + advice);
  }
  if (failures.empty()) return "";
  return fmt::format("{} of {} runs did not finish; {}{}", failures.size(), plan.runs.size(),
                     failures.size() > 1 ? "the first is " : "", failures.front());
}

/// Until the sweep returns, its runs' weights, checkpoints, samples and fields all stay in memory.
void require_room_for_results(const SweepPlan& plan) {
  constexpr double kSampleRows = 2048;
  double bytes = 0;
  for (const Config& config : plan.grid) {
    const DataSettings data{config};
    bytes += sizeof(float) * std::min<double>(kSampleRows, data.validation_patches) *
                 data.input().size() +
             model_of(config).memory(config) / 2;
  }
  require_host_memory(bytes, "with no folder to go to, the sweep's runs");
}

Leftovers train_all(Work& work, const SweepOptions& options, const Held& held, Observer& observer) {
  FreshPage page(work.plan.folder, options.plots);
  while (true) {
    observer.note(describe_work(work.plan, work.schedule, work.choice));
    Leftovers left =
        run_schedule(work.plan, work.schedule, work.choice.devices,
                     {options.checkpoint_seconds, [&] { page.run_has_ended(); }}, observer);
    if (left.busy.empty() || !wait_for_others(work.plan, left.busy, observer)) return left;
    SweepOptions again = options;  // the other process may have been stopped short
    again.train.resume = true;
    work = plan_work(again, held);
  }
}

}  // namespace

std::vector<std::string> describe_sweep(const SweepOptions& options) {
  const auto [plan, choice, schedule] = plan_work(options, {});
  std::vector<std::string> lines;
  lines.reserve(plan.runs.size() + 3);
  const std::vector<std::string> keys = varying_keys(plan.grid);
  for (const SweepRun& run : plan.runs) {
    lines.push_back(fmt::format(
        "{}  {:<10}  model {}, patches {}", name_with_settings(run.name, run.config, keys),
        name_of(run.status()), format_bytes(model_of(run.config).memory(run.config)),
        format_bytes(dataset_bytes(run.config))));
  }
  lines.push_back("Device: " + describe(choice));
  if (!schedule.cohorts.empty()) {
    lines.push_back(
        fmt::format("Time: about {} of training, estimated from a few steps, and a few seconds of "
                    "analysis for each run",
                    format_duration(estimate_training_seconds(plan, schedule, choice.devices))));
  }
  lines.push_back(describe_work(plan, schedule, choice));
  return lines;
}

SweepResults sweep_runs(const SweepOptions& options, const Held& held, Observer& observer) {
  const bool in_memory = options.train.out.empty();
  if (in_memory && options.train.resume)
    throw InputError("only a sweep that has a folder can be resumed");
  Work work = plan_work(options, held);
  if (in_memory) require_room_for_results(work.plan);
  const int threads = work.choice.devices.front().threads;
  const auto attendance = register_sweep(work.plan, options.shards, threads, observer);
  observer.training_begins();
  observer.note("Device: " + describe(work.choice));
  Leftovers left = train_all(work, options, held, observer);
  if (!observer.stop)
    std::ranges::move(measure_stored_again(work.plan, threads, observer),
                      std::back_inserter(left.problems));
  if (!in_memory) gather(work.plan.folder.path(), observer, options.plots);
  if (observer.stop) report_stop(options);
  std::vector<SweepRun> runs = work.plan.folder.find_runs(work.plan.grid);
  for (SweepRun& run : runs) {
    if (left.runs.contains(run.name)) run.stored = left.runs[run.name]->summary;
  }
  return {results_table(runs), pooled_table(runs), std::move(left.runs),
          failures_in(work.plan, runs, left.problems)};
}

void sweep(const SweepOptions& options, Observer& observer) {
  if (options.train.out.empty()) throw InputError("--out must name a folder");
  const std::string failure = sweep_runs(options, {}, observer).failure;
  if (!failure.empty()) throw TrainingFailed(failure);
}

void gather(const fs::path& folder, Observer& observer, const std::vector<std::string>& plots) {
  observer.note(gather_results(SweepFolder(folder), {plots}));
  observer.note("Report: " + (folder / "report.html").string());
}

}  // namespace evs
