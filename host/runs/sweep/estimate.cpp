#include "host/runs/sweep/estimate.h"

#include "host/base/stopwatch.h"
#include "host/config/schema.h"
#include "host/models/model_type.h"

namespace evs {
namespace {

/// Of a cohort that trains alone, as one step's time for each sample in its batch.
double seconds_for_sample(const SweepPlan& plan, const CohortPlan& cohort, const Device& device) {
  Config config = cohort.runs.front().config;
  const int batch = StepSettings{config}.batch_size;
  const int steps = device.is_cpu() ? 8 : 64;
  if (const DataSettings data{config}; !data.are_ready()) {
    config.replace("data.patches", 1.0 * std::min(data.patches, steps * batch));
    config.replace("data.validation_patches", 1.0);
  }
  const auto backend = device.open();
  const ResidentData data(
      *backend, std::make_shared<const Dataset>(load_dataset(config, plan.data, device.threads)));
  const int batches = data.training.matrix.rows / batch;
  config.replace("train.passes", 1.0 * steps / batches);
  if (config.has("train.split_units")) config.replace("train.split_units", false);
  const auto source =
      takes_source(config) ? plan.known.find(source_named_by(config))->model : nullptr;
  const auto trial =
      model_of(config).make_cohort(*backend, std::vector(cohort.width, config), data, source.get());
  trial->advance(0, false);  // records the graphs
  const Stopwatch stopwatch;
  trial->advance(0, false);
  return stopwatch.seconds() / (steps * batch);
}

/// A validation costs about a third as much for each sample, since nothing learns from it.
double samples_left(const PlannedRun& run) {
  const DataSettings data{run.config};
  const EpochSettings length{run.config};
  const double validated =
      length.validate_every > 0 ? 1.0 * data.validation_patches / length.validate_every : 0;
  return (length.epochs - run.epochs_done) *
         ((length.passes > 0 ? length.passes : 1) * data.patches + validated / 3);
}

}  // namespace

double estimate_training_seconds(const SweepPlan& plan, const Schedule& schedule,
                                 const std::vector<Device>& devices) {
  constexpr double kSecondsOfTrials = 3;
  const bool cpu = devices.front().is_cpu();
  const Device device = cpu ? cpu_device(1) : devices.front();
  std::map<std::string, double> timed;  // by what a cohort's members share
  Values per_byte;                      // stands in for the shapes that the trials do not reach
  Values busy(cpu ? schedule.streams : devices.size());
  const Stopwatch trials;
  for (const CohortPlan& cohort : schedule.cohorts) {
    const Config& config = cohort.runs.front().config;
    const double bytes = cohort.width * model_of(config).memory(config);
    const auto [rate, is_new] =
        timed.try_emplace(config.canonical(kCohortRoles), mean(per_byte) * bytes);
    if (is_new && (per_byte.empty() || trials.seconds() < kSecondsOfTrials)) {
      rate->second = seconds_for_sample(plan, cohort, device);
      per_byte.push_back(rate->second / bytes);
    }
    *std::ranges::min_element(busy) += rate->second * samples_left(cohort.runs.front());
  }
  return std::ranges::max(busy);
}

}  // namespace evs
