#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "host/base/job_queue.h"
#include "host/models/model.h"
#include "host/runs/open_run.h"

namespace evs {

struct TrainingHooks {
  /// Writes the files, in order. A run's summary belongs to its jobs until they have finished.
  JobQueue& writer;
  /// Once it is set, training saves a checkpoint after the current epoch and returns.
  const std::atomic<bool>& stop;
  /// If positive, it spaces the checkpoints in place of train.checkpoint_every, and one that is due
  /// is put off while the writer is busy.
  double checkpoint_seconds = 0;
  /// Copies of the first run, whose results are dropped, fill the cohort up to this many.
  int width = 1;
  /// After each epoch, with the number done and the metrics of each member that is still healthy.
  std::function<void(int, const std::vector<Metrics>&)> on_epoch;
  /// From the writer, when a run has failed or has all of its trained files. The latter is still
  /// "unfinished", since it has to be analysed.
  std::function<void(const std::shared_ptr<OpenRun>&)> on_end;
};

/// Trains runs that share their data, shape, length and first epoch. One that diverges is marked
/// failed and keeps its last good checkpoint, and the others go on.
void train_cohort(Backend& backend, const DeviceData& data,
                  const std::vector<std::shared_ptr<OpenRun>>& runs, const TrainingHooks& hooks);

}  // namespace evs
