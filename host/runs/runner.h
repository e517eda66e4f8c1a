#pragma once

#include "evs/train.h"
#include "host/base/job_queue.h"
#include "host/engine/device.h"
#include "host/models/model_type.h"
#include "host/models/precision.h"
#include "host/runs/open_run.h"

namespace evs {

struct RunnerOptions {
  /// Once it is set, training saves a checkpoint after the current epoch and returns.
  const std::atomic<bool>& stop;
  /// If positive, it spaces the checkpoints in place of train.checkpoint_every, and one that is due
  /// is put off while earlier files are still being written.
  double checkpoint_seconds = 0;
  std::function<void(const Progress&)> on_epoch;
  /// When a run has finished or failed, with what its analysis found, as lines for a terminal.
  std::function<void(const OpenRun&, const std::vector<std::string>&)> on_end;
  /// If it is set, each run's analysis is handed to this as a job for another thread, so that
  /// this stream can go on training. Otherwise finish() analyses the runs.
  std::function<void(std::function<void()>)> hand_over;
};

/// Takes open runs to their results, on one stream of a device. `train` has one
/// runner with one run, and a sweep has several, each with many.
class Runner {
 public:
  Runner(Device device, RunnerOptions options);

  [[nodiscard]] Backend& backend() const { return *backend_; }

  /// Readies a run, new or stored, for training on `data`: checks that a stored one had the same
  /// data, reads its checkpoint, and only then writes its settings.
  PrecisionUsed begin(OpenRun& run, const Config& config, const Dataset& data) const;
  /// Trains runs that can share a cohort of that width. One that diverges is marked failed and
  /// keeps its last good checkpoint, and the others go on.
  void train(const std::vector<RunHandle>& runs, const ResidentData& data, int width);
  /// Waits for the files. Unless told not to, it then analyses the runs that are still unmeasured.
  void finish(bool with_analysis = true);

 private:
  struct Trained {
    RunHandle run;
    std::shared_ptr<Model> model;
    std::shared_ptr<const Dataset> data;

    /// Returns the lines for a terminal.
    [[nodiscard]] std::vector<std::string> conclude(Analyst analyst) const;
  };

  void train_cohort(const std::vector<RunHandle>& runs, const ResidentData& data, int width);
  void save_result(const Trained& trained);

  Device device_;
  RunnerOptions options_;
  std::unique_ptr<Backend> backend_ = device_.open();
  std::vector<Trained> unmeasured_;
  /// Writes the files, in order. A run's summary belongs to its jobs until they have finished.
  JobQueue writer_;
};

}  // namespace evs
