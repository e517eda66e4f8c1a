#pragma once

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

#include "evs/error.h"
#include "evs/fit.h"
#include "evs/run.h"

namespace evs {

/// Hears how work is going. Calls may come from several threads, but one at a time.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void note(const std::string& /*message*/) {}
  /// The input has been accepted, and from now on there is work that a stop would save.
  virtual void training_begins() {}
  /// `share` runs from 0 to 1.
  virtual void progress(double /*share*/, const std::string& /*status*/) {}
  /// After each epoch of a run, or of one of a sweep's cohorts.
  virtual void epoch(const Progress& /*progress*/) {}

  /// Set it, from any thread or a signal handler, to stop at the next checkpoint.
  std::atomic<bool> stop = false;
};

/// The arguments of `evs_cuda train`.
struct TrainOptions {
  std::vector<std::string> configs;   ///< presets, JSON files or thesis-style names
  std::vector<std::string> settings;  ///< KEY=VALUE
  std::vector<std::string> data;      ///< empty for the built-in synthetic images
  std::filesystem::path out = "run";
  bool resume = false;
  Compute compute;
  /// Time between checkpoints. 0 stands for 10 s on a GPU, and train.checkpoint_every on a CPU.
  double checkpoint_seconds = 0;
};

/// Trains one run and analyses it. Throws InputError before any training if the input is bad,
/// TrainingFailed if the run diverges or does not learn, and Stopped if the observer stops it.
void train(const TrainOptions& options, Observer& observer);

}  // namespace evs
