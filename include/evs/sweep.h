#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "evs/train.h"

namespace evs {

/// The arguments of `evs_cuda sweep`.
struct SweepOptions {
  TrainOptions train{.out = "sweep"};  ///< resuming with no configs continues the stored grid
  int shard = 0;                       ///< takes every `shards`-th run, from this one
  int shards = 1;
  int cohort = 0;                              ///< models that share a GPU stream; 0 to choose
  int streams = 0;                             ///< on each GPU; 0 to choose
  double checkpoint_seconds = 60;              ///< in place of train.checkpoint_every
  std::filesystem::path program = "evs_cuda";  ///< what a Slurm job runs
  std::vector<std::string> plots;  ///< the measurements on its page, or empty for the usual ones
};

/// Trains and analyses every run of a grid, then gathers them. Throws InputError before any
/// training if any run's input is bad, Stopped if the observer stops it, and TrainingFailed at the
/// end if any run did not finish.
void sweep(const SweepOptions& options, Observer& observer);

/// What sweep() would do, as lines of text. It times a few steps, and writes nothing.
std::vector<std::string> describe_sweep(const SweepOptions& options);

/// Writes a sweep's results.csv and report.html from its runs as they stand.
void gather(const std::filesystem::path& folder, Observer& observer,
            const std::vector<std::string>& plots = {});

/// Stores the grid, and writes a Slurm job array with a task for each shard. Returns its path.
std::filesystem::path write_slurm_job(const SweepOptions& options);

}  // namespace evs
