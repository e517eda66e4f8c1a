#include "host/fit/schedule.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/base/memory.h"
#include "host/config/schema.h"
#include "host/models/model_type.h"

namespace evs {
namespace {

// About sixty models fill a large GPU, and three streams fill the gaps between each other's
// kernels. Any more would only make all runs end together, with nothing to overlap their analysis.
constexpr int kCohortsAtOnce = 3;
constexpr int kWidestCohort = 20;
constexpr int kMostStreams = 32;  // a GPU has no more hardware queues
constexpr double kUsableShare = 0.9;

/// The widest that splits the group evenly, and fits.
int width_for(const std::vector<const PlannedRun*>& group, int widest, double room) {
  const Config& config = group.front()->config;
  const double fitting = (room - dataset_bytes(config)) / model_of(config).memory(config);
  if (fitting < 1) {
    throw InputError(fmt::format(
        "{} and its patches need {} of memory, and the device has {} to spare", group.front()->name,
        format_bytes(cohort_bytes(config, 1)), format_bytes(room)));
  }
  const auto count = static_cast<int>(group.size());
  return ceil_div(count, ceil_div(count, static_cast<int>(std::min<double>(widest, fitting))));
}

void add_cohorts(std::vector<CohortPlan>& cohorts, const std::vector<const PlannedRun*>& group,
                 int width) {
  std::map<int, std::vector<const PlannedRun*>, std::greater<>> by_progress;
  for (const PlannedRun* run : group) {
    if (!run->is_over) by_progress[run->epochs_done].push_back(run);
  }
  for (const auto& [epochs, runs] : by_progress) {
    for (size_t i = 0; i < runs.size(); ++i) {
      if (i % width == 0) cohorts.push_back({{}, width});
      cohorts.back().runs.push_back(*runs[i]);
    }
  }
}

/// The sweep then ends with its quickest cohorts, and no stream is left working alone for long.
void put_largest_first(std::vector<CohortPlan>& cohorts) {
  std::multimap<std::pair<std::string, double>, CohortPlan> sorted;
  for (CohortPlan& cohort : cohorts) {
    const Config& config = cohort.runs.front().config;
    sorted.emplace(std::pair(data_key(config), -model_of(config).memory(config)),
                   std::move(cohort));
  }
  cohorts.clear();
  for (auto& [order, cohort] : sorted) cohorts.push_back(std::move(cohort));
}

int streams_for(const std::vector<CohortPlan>& cohorts) {
  int widest = 1;
  for (const CohortPlan& cohort : cohorts) widest = std::max(widest, cohort.width);
  return std::clamp(kCohortsAtOnce * kWidestCohort / widest, 2, kMostStreams);
}

/// Lowers the number of streams until the largest cohorts and data sets fit together. The cohorts
/// that are left over wait their turn.
void fit_streams(Schedule& schedule, double memory, double stream_bytes) {
  double largest = 0;
  double data_bytes = 0;
  std::set<std::string> data_sets;
  for (const CohortPlan& cohort : schedule.cohorts) {
    const Config& config = cohort.runs.front().config;
    largest = std::max(largest, cohort.width * model_of(config).memory(config));
    data_bytes = std::max(data_bytes, dataset_bytes(config));
    data_sets.insert(data_key(config));
  }
  for (;; --schedule.streams) {
    const double resident =
        data_bytes * std::min(schedule.streams, static_cast<int>(data_sets.size()));
    schedule.peak_bytes = schedule.streams * (largest + stream_bytes) + resident;
    if (schedule.streams <= 1 || (schedule.peak_bytes <= memory && resident <= host_memory() / 2))
      return;
  }
}

}  // namespace

double cohort_bytes(const Config& config, int members) {
  return members * model_of(config).memory(config) + dataset_bytes(config);
}

void require_room(double bytes, const Device& device) {
  if (const double free = device.free_memory(); bytes > free) {
    throw InputError(fmt::format("the model and its patches need {} of memory, and {} has {}",
                                 format_bytes(bytes), device.name, format_bytes(free)));
  }
}

double least_memory(const std::vector<Config>& configs) {
  double most = 0;
  for (const Config& config : configs) most = std::max(most, cohort_bytes(config, 1));
  return (most + kStreamBytes) / kUsableShare - kStreamBytes;
}

Schedule make_schedule(const std::vector<PlannedRun>& runs, const std::vector<Device>& devices,
                       double memory, Concurrency wanted) {
  const bool cpu = devices.front().is_cpu();
  const auto count = static_cast<int>(devices.size());
  const double stream_bytes = cpu ? 0 : kStreamBytes;
  if (wanted.cohort == 0) {
    wanted.cohort = std::clamp(ceil_div(static_cast<int>(runs.size()), kCohortsAtOnce * count), 1,
                               kWidestCohort);
  }
  if (cpu) wanted = {1, devices.front().threads};

  std::map<std::string, std::vector<const PlannedRun*>> groups;
  for (const PlannedRun& run : runs) groups[run.config.canonical(kCohortRoles)].push_back(&run);
  Schedule schedule;
  for (const auto& [key, group] : groups) {
    add_cohorts(schedule.cohorts, group,
                width_for(group, wanted.cohort, kUsableShare * memory - stream_bytes));
  }
  put_largest_first(schedule.cohorts);
  if (wanted.streams == 0) wanted.streams = streams_for(schedule.cohorts);
  schedule.streams =
      std::min(wanted.streams, ceil_div(static_cast<int>(schedule.cohorts.size()), count));
  fit_streams(schedule, kUsableShare * memory, stream_bytes);
  return schedule;
}

}  // namespace evs
