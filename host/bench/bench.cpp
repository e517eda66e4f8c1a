#include "host/bench/bench.h"

#include <fmt/format.h>

#include <future>

#include "evs/error.h"
#include "host/bench/costs.h"
#include "host/common/statistics.h"
#include "host/common/stopwatch.h"
#include "host/config/resolve.h"
#include "host/device/repeater.h"
#include "host/models/resident_data.h"
#include "host/train/open_run.h"

namespace evs {
namespace {

struct Stream {
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Cohort> cohort;
};

/// The wall time of work(index) on all streams at once, each from its own thread as in a sweep.
template <class Work>
double seconds_for(std::vector<Stream>& streams, const Work& work) {
  const auto finish = [&](size_t i) {
    work(i);
    streams[i].backend->wait();
  };
  const Stopwatch stopwatch;
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < streams.size(); ++i)
    others.push_back(std::async(std::launch::async, finish, i));
  finish(0);
  for (auto& other : others) other.get();
  return stopwatch.seconds();
}

/// The median of at least three timings, and of as many as fit in half a second.
template <class Measure>
double typical(const Measure& measure) {
  Sample times;
  for (const Stopwatch total; times.size() < 3 || total.seconds() < 0.5;)
    times.push_back(measure());
  return median(times);
}

/// The time that each stream's program takes, replayed as in training.
template <class Choose>
double program_seconds(std::vector<Stream>& streams, const Choose& choose) {
  constexpr int kTimes = 32;
  std::vector<Repeater> repeaters;
  for (Stream& stream : streams) {
    repeaters.emplace_back(*stream.backend, choose(stream.cohort->step())).run(2);
    stream.backend->wait();
  }
  return typical(
             [&] { return seconds_for(streams, [&](size_t i) { repeaters[i].run(kTimes); }); }) /
         kTimes;
}

/// Times each operation in its place in the step. On a GPU the wait after each is counted too.
std::vector<std::pair<std::string, double>> operation_shares(Stream& stream) {
  const Program step = stream.cohort->step();
  std::map<std::string, double> seconds;
  double total = 0;
  while (total < 0.2) {
    for (const Op& op : step) {
      const Stopwatch stopwatch;
      stream.backend->run(op);
      stream.backend->wait();
      const double taken = stopwatch.seconds();
      seconds[name_of(op)] += taken;
      total += taken;
    }
  }
  std::vector<std::pair<std::string, double>> shares(seconds.begin(), seconds.end());
  for (auto& share : shares) share.second /= total;
  return shares;
}

/// The first wave of a grid that differs in its seeds.
class Wave {
 public:
  Wave(const Config& config, int models, const Device& device, const DeviceData& data,
       Concurrency wanted)
      : timing_{.models = models, .batch = config.integer("train.batch_size")},
        steps_(data.training.rows / timing_.batch) {
    std::vector<SweepRun> runs(models, {"the model", config, std::nullopt});
    for (int i = 0; i < models; ++i) runs[i].config.set("seed", static_cast<double>(i));
    const Schedule schedule = make_schedule(runs, {device}, device.free_memory(), wanted);
    for (int i = 0; i < schedule.streams; ++i) {
      const CohortPlan& plan = schedule.cohorts[i];
      std::vector<Config> configs(plan.width, config);
      for (size_t m = 0; m < plan.runs.size(); ++m) configs[m] = plan.runs[m]->config;
      auto backend = (device.is_cpu() && models > 1 ? cpu_device(1) : device).open();
      auto cohort = model_of(config).make_cohort(*backend, configs, data);
      streams_.push_back({std::move(backend), std::move(cohort)});
      timing_.models_timed += static_cast<int>(plan.runs.size());
    }
    timing_.cohort = schedule.cohorts.front().width;
    timing_.streams = schedule.streams;
    waves_ = ceil_div(static_cast<int>(schedule.cohorts.size()), schedule.streams);
  }

  Timing measure() {
    int epoch = 0;
    const auto one_epoch = [&] {
      const int number = epoch++;
      return seconds_for(streams_, [&](size_t i) { streams_[i].cohort->advance(number, false); });
    };
    one_epoch();  // records the graphs
    timing_.epoch_seconds = waves_ * typical(one_epoch);
    timing_.step_seconds = timing_.epoch_seconds / steps_;
    const Program step = streams_[0].cohort->step();
    timing_.step_flop = flop_of(step) / timing_.cohort * timing_.models;
    timing_.step_bytes = bytes_moved_by(step) / timing_.cohort * timing_.models;
    timing_.shares = operation_shares(streams_[0]);
    timing_.products_seconds = waves_ * program_seconds(streams_, products_of);
    return timing_;
  }

  void run_steps(int steps) {
    seconds_for(streams_, [&](size_t i) {
      for (int step = 0; step < steps; ++step) {
        const ProfileRange range(*streams_[i].backend, "step");
        streams_[i].backend->run_all(streams_[i].cohort->step());
      }
    });
  }

 private:
  Timing timing_;
  int steps_;
  int waves_ = 1;
  std::vector<Stream> streams_;
};

std::vector<int> batches_of(const BenchOptions& options, const Config& config) {
  if (!options.batches.empty()) return options.batches;
  const int chosen = config.integer("train.batch_size");
  const bool usual = config.text("model") == "evsnet" && chosen == 256 && options.steps == 0;
  return usual ? std::vector{128, 256, 1024} : std::vector{chosen};
}

}  // namespace

Benchmark run_benchmark(const BenchOptions& options, const TrainOptions& train,
                        Observer& observer) {
  Config config = resolve_config(train.configs, train.settings);
  config.set("train.epochs", 1e6);  // so that no schedule runs out
  if (config.has("source")) throw InputError("a model with a source cannot be timed alone");
  config.set("data.validation_patches", 1.0);
  const DataSource source = find_data(train.data);
  adapt_to_source(config, source);
  const DeviceChoice choice = choose_device(train.compute.device, train.compute.threads);
  const Device& device = choice.devices.front();
  require_precision(config, device);
  const std::vector<int> batches = batches_of(options, config);
  for (const int batch : batches) {
    config.set("train.batch_size", static_cast<double>(batch));
    model_of(config).check(config);
  }
  observer.note("Device: " + describe(choice));

  const auto backend = device.open();
  const Dataset data = load_dataset(config, source, device.threads);
  const ResidentData resident(*backend, data);
  const std::vector<int> usual = options.steps > 0 ? std::vector{1} : std::vector{1, 4, 36, 171};
  const std::vector<int>& grids = options.models.empty() ? usual : options.models;
  Benchmark benchmark{describe({{device}, ""}),
                      model_of(config).label(config),
                      config.has("train.precision") ? config.text("train.precision") : "fp32",
                      {}};
  for (const int models : grids) {
    for (const int batch : batches) {
      config.set("train.batch_size", static_cast<double>(batch));
      Wave wave(config, models, device, resident.view(), options.concurrency);
      if (options.steps > 0) {
        wave.run_steps(options.steps);
        continue;
      }
      benchmark.timings.push_back(wave.measure());
      observer.progress(static_cast<double>(benchmark.timings.size()) /
                            static_cast<double>(grids.size() * batches.size()),
                        fmt::format("timed {} at batch {}", models, batch));
    }
  }
  return benchmark;
}

}  // namespace evs
