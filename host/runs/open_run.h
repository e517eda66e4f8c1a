#pragma once

#include "host/fit/trainer.h"
#include "host/runs/results.h"

namespace evs {

/// A run that this process is training, and the place where its work is kept: a folder, which no
/// other process can use until this is destroyed, or memory. Each method keeps the summary too.
class OpenRun {
 public:
  OpenRun(std::string title, Summary first) : name(std::move(title)), summary(std::move(first)) {}
  virtual ~OpenRun() = default;

  /// Null for a run in memory.
  [[nodiscard]] virtual const RunFolder* folder() const { return nullptr; }
  /// What it has been given of other runs, by the next two.
  [[nodiscard]] virtual Basis basis() const = 0;
  virtual void keep_source(std::shared_ptr<const Run> source) = 0;
  virtual void keep_start(const Tensors& weights) = 0;

  virtual void keep_beginning(const Dataset& /*data*/) {}
  virtual void keep_checkpoint(Checkpoint state) = 0;
  virtual void keep_snapshot(int epoch, std::vector<LayerFields> fields) = 0;
  virtual void keep_failure(const Array& /*history*/) {}
  virtual void keep_model(const Model& /*model*/) {}
  /// Measures the model, and marks the run finished, or failed if it has not learned. Returns what
  /// was found, as lines for a terminal.
  virtual std::vector<std::string> finish(std::shared_ptr<const Model> model,
                                          const Analyst& analyst) = 0;

  [[nodiscard]] int first_epoch() const { return checkpoint ? checkpoint->epochs_done() : 0; }

  std::string name;
  Summary summary;
  /// Where to start. Training takes it, and it is empty for a new run.
  std::optional<Checkpoint> checkpoint;
};

using RunHandle = std::shared_ptr<OpenRun>;

/// These throw FolderInUse if another process has the folder.
RunHandle open_stored(const RunFolder& folder);
/// A run that is there already is an InputError, unless it `may_exist`.
RunHandle open_run(const RunFolder& folder, const Config& config, const Dataset& data,
                   bool may_exist);

enum class Measuring : uint8_t { kAtOnce, kLater };

/// It fills in `result`, which has a model once training has ended well.
RunHandle open_in_memory(const std::string& name, std::shared_ptr<Run> result, Measuring measuring);

}  // namespace evs
