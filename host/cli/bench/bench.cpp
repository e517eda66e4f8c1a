#include "host/cli/bench/bench.h"

#include <fmt/format.h>

#include <array>
#include <future>
#include <set>

#include "evs/error.h"
#include "host/base/statistics.h"
#include "host/base/stopwatch.h"
#include "host/cli/bench/costs.h"
#include "host/engine/graph_loop.h"
#include "host/models/model_type.h"
#include "host/models/precision.h"
#include "host/runs/resolve.h"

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
  Values times;
  for (const Stopwatch total; times.size() < 3 || total.seconds() < 0.5;)
    times.push_back(measure());
  return median(times);
}

/// The time that each stream's program takes, replayed as in training.
template <class Choose>
double program_seconds(std::vector<Stream>& streams, const Choose& choose) {
  constexpr int kTimes = 32;
  std::vector<GraphLoop> loops;
  for (Stream& stream : streams) {
    loops.emplace_back(*stream.backend, choose(*stream.cohort)).run(2);
    stream.backend->wait();
  }
  return typical([&] { return seconds_for(streams, [&](size_t i) { loops[i].run(kTimes); }); }) /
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

Program operations_named(const std::string& name, Program step) {
  std::set<std::string> names;
  for (const Op& op : step) names.insert(name_of(op));
  if (!names.contains(name)) {
    throw InputError(
        fmt::format("--only must be one of {}, not \"{}\"", fmt::join(names, ", "), name));
  }
  std::erase_if(step, [&](const Op& op) { return name_of(op) != name; });
  return step;
}

/// The first wave of a grid that differs in its seeds.
class Wave {
 public:
  Wave(const Config& config, int models, const Device& device, const ResidentData& data,
       const BenchOptions& options)
      : timing_{.models = models, .batch = StepSettings{config}.batch_size},
        steps_(data.training.matrix.rows / timing_.batch) {
    std::vector<PlannedRun> runs(models, {"the model", config});
    for (int i = 0; i < models; ++i) runs[i].config.replace("seed", static_cast<double>(i));
    const Schedule schedule =
        make_schedule(runs, {device}, device.free_memory(), options.concurrency);
    for (int i = 0; i < schedule.streams; ++i) {
      const CohortPlan& plan = schedule.cohorts[i];
      std::vector<Config> configs(plan.width, config);
      for (size_t m = 0; m < plan.runs.size(); ++m) configs[m] = plan.runs[m].config;
      auto backend = (device.is_cpu() && models > 1 ? cpu_device(1) : device).open();
      backend->fusion = options.fusion.value_or(FusionOptions{});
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
    const Cohort& cohort = *streams_[0].cohort;
    count_work(cohort.plain_step(), cohort.step());
    timing_.shares = operation_shares(streams_[0]);
    timing_.products_seconds = waves_ * program_seconds(streams_, [](Cohort& own) {
                                 return products_of(own.plain_step());
                               });
    return timing_;
  }

  Timing measure_only(const std::string& name) {
    const auto chosen = [&](Cohort& own) { return operations_named(name, own.step()); };
    const Program part = chosen(*streams_[0].cohort);
    count_work(part, part);
    // An epoch first, so that Adam has a rate and the batches an order.
    seconds_for(streams_, [&](size_t i) { streams_[i].cohort->advance(0, false); });
    timing_.step_seconds = waves_ * program_seconds(streams_, chosen);
    timing_.epoch_seconds = timing_.step_seconds * steps_;
    timing_.products_seconds = NAN;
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
  void count_work(const Program& plain, const Program& as_run) {
    timing_.step_flop = flop_of(plain) / timing_.cohort * timing_.models;
    timing_.step_bytes = bytes_moved_by(as_run) / timing_.cohort * timing_.models;
  }

  Timing timing_;
  int steps_;
  int waves_ = 1;
  std::vector<Stream> streams_;
};

std::vector<int> batches_of(const BenchOptions& options, const Config& config) {
  if (!options.batches.empty()) return options.batches;
  const int chosen = StepSettings{config}.batch_size;
  const bool usual = config.text("model") == "evsnet" && chosen == 256 && options.steps == 0;
  return usual ? std::vector{128, 256, 1024} : std::vector{chosen};
}

Benchmark measure_rates(const Device& device) {
  if (device.is_cpu()) throw InputError("--rates needs a GPU");
  constexpr int kTimes = 64;
  Benchmark benchmark{describe(device)};
  const auto backend = device.open();
  const auto measure = [&](const std::string& what, const Op& op) {
    GraphLoop loop(*backend, {op});
    loop.run(1);
    backend->wait();
    const double seconds = typical([&] {
      const Stopwatch stopwatch;
      loop.run(kTimes);
      backend->wait();
      return stopwatch.seconds();
    });
    benchmark.rates.push_back({what, seconds / kTimes, bytes_moved_by({op})});
  };
  backend->for_each_probe(static_cast<size_t>(device.free_memory() / 2), measure);
  return benchmark;
}

std::string variant_of(const BenchOptions& options, const Config& config) {
  constexpr std::array kTiles{"64x64", "128x64", "128x128"};
  std::vector<std::string> words;
  if (const auto& fusion = options.fusion) {
    if (fusion->rows > 0) words.push_back(fmt::format("{} rows a block", fusion->rows));
    words.push_back(
        fmt::format("updates of {}", kTiles.at(static_cast<size_t>(fusion->update_tile))));
    if (fusion->storage == AdamStorage::kStreaming) words.emplace_back("streaming");
    if (fusion->storage == AdamStorage::kHalfMoments) words.emplace_back("16-bit moments");
  }
  if (config.has("train.dependent_launch") && config.flag("train.dependent_launch"))
    words.emplace_back("dependent launch");
  if (!options.only.empty()) words.push_back(options.only + " alone");
  return fmt::to_string(fmt::join(words, ", "));
}

Precision precision_to_time(const Backend& backend, const Config& config, const Device& device,
                            const BenchOptions& options, Observer& observer) {
  require_precision(backend, config, describe(device));
  const PrecisionUsed used = precision_on(backend, config);
  if (options.fusion && used.precision != Precision::kFp16) {
    throw InputError(
        "--rows, --update-tile, --streaming and --half-moments tune the fused kernels, which need "
        "--set train.precision=fp16 and a GPU and a model that allow it");
  }
  if (!used.note.empty()) observer.note("Note: " + used.note);
  return used.precision;
}

}  // namespace

Benchmark run_benchmark(const BenchOptions& options, const TrainOptions& train,
                        Observer& observer) {
  Config config = resolve_config(train.configs, train.settings);
  if (config.has("train.split_units"))
    config.replace("train.split_units", false);  // it times steps
  config.replace("train.passes", 1.0);
  config.replace("train.epochs", 1e6);  // so that no schedule runs out
  if (takes_source(config)) throw InputError("a model with a source cannot be timed alone");
  config.replace("data.validation_patches", 1.0);
  const Data source = open_data(train.data);
  adapt_to_data(config, source);
  const DeviceChoice choice = choose_device(train.compute.device, train.compute.threads);
  const Device& device = choice.devices.front();
  if (options.rates) return measure_rates(device);
  const auto backend = device.open();
  const Precision precision = precision_to_time(*backend, config, device, options, observer);
  const std::vector<int> batches = batches_of(options, config);
  for (const int batch : batches) {
    config.replace("train.batch_size", static_cast<double>(batch));
    model_of(config).check(config);
  }
  observer.note("Device: " + describe(choice));

  const ResidentData resident(
      *backend, std::make_shared<const Dataset>(load_dataset(config, source, device.threads)));
  const std::vector<int> usual = options.steps > 0 ? std::vector{1} : std::vector{1, 4, 36, 171};
  const std::vector<int>& grids = options.models.empty() ? usual : options.models;
  Benchmark benchmark{describe(device), model_of(config).label(config), precision_name(precision),
                      variant_of(options, config)};
  for (const int models : grids) {
    for (const int batch : batches) {
      config.replace("train.batch_size", static_cast<double>(batch));
      Wave wave(config, models, device, resident, options);
      if (options.steps > 0) {
        wave.run_steps(options.steps);
        continue;
      }
      benchmark.timings.push_back(options.only.empty() ? wave.measure()
                                                       : wave.measure_only(options.only));
      observer.progress(static_cast<double>(benchmark.timings.size()) /
                            static_cast<double>(grids.size() * batches.size()),
                        fmt::format("timed {} at batch {}", models, batch));
    }
  }
  return benchmark;
}

}  // namespace evs
