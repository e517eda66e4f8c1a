#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evs/train.h"
#include "host/fit/schedule.h"
#include "host/io/files.h"

namespace evs {

struct BenchOptions {
  std::vector<int> models;   ///< empty for 1, 4, 36 and 171
  std::vector<int> batches;  ///< empty for 128, 256 and 1024, unless the settings choose one
  Concurrency concurrency;
  int steps = 0;       ///< if positive, just run this many steps one operation at a time
  std::string only;    ///< if not empty, time just the step's operations of this name
  bool rates = false;  ///< time the GPU's own limits, and no model
  std::optional<FusionOptions> fusion;
};

/// One grid at one batch size. A step or an epoch is that of the whole grid.
struct Timing {
  int models = 0;
  int batch = 0;
  int cohort = 0;
  int streams = 0;
  int models_timed = 0;  ///< a grid that trains in waves is scaled from its first
  double step_seconds = 0;
  double epoch_seconds = 0;
  double products_seconds = 0;  ///< a step's products alone
  double step_flop = 0;
  double step_bytes = 0;  ///< what the operations read and write, if nothing stayed in a cache
  std::vector<std::pair<std::string, double>> shares;  ///< of one cohort's step, by operation
};

/// A launch that does no useful work.
struct Rate {
  std::string what;
  double seconds = 0;
  double bytes = 0;
};

struct Benchmark {
  std::string device;
  std::string model;
  std::string precision;
  std::string variant;  ///< the options that chose other kernels than training would
  std::vector<Timing> timings;
  std::vector<Rate> rates;
};

/// Times training as `train` and `sweep` do it, without validation or files.
Benchmark run_benchmark(const BenchOptions& options, const TrainOptions& train, Observer& observer);

std::string benchmark_table(const Benchmark& benchmark);
void write_benchmark(const fs::path& path, const Benchmark& benchmark);

}  // namespace evs
