#pragma once

// What each command does, once its arguments are parsed. Each returns the exit status.

#include <string>

#include "evs/sweep.h"
#include "host/cli/bench/bench.h"
#include "host/fit/model_encoder.h"

namespace evs::cli {

struct Arguments {
  TrainOptions train;  ///< also the options that other commands share with it
  SweepOptions sweep;  ///< but for its `train`
  BenchOptions bench;
  EncodeOptions encode;
  uint64_t noise_seed = 0;
  bool noise = false;
  bool picture = false;
  bool dry_run = false;
  bool quiet = false;
  bool force = false;
  bool as_is = false;
  std::vector<std::string> inputs;
  std::string run;
  std::string input;
  std::string only;
  std::string out;
};

int train(const Arguments& args);
int sweep(const Arguments& args);
int slurm(const Arguments& args);
int gather(const Arguments& args);
int bench(const Arguments& args);
int patches(const Arguments& args);
int encode(const Arguments& args);
int analyze(const Arguments& args);
int compare(const Arguments& args);
int presets(const Arguments& args);
int settings(const Arguments& args);
int devices(const Arguments& args);
int selftest(const Arguments& args);

}  // namespace evs::cli
