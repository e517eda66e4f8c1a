#include "host/runs/open_run.h"

#include "host/base/stopwatch.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

class RunInFolder final : public OpenRun {
 public:
  RunInFolder(RunFolder folder, FolderLock lock, Summary first)
      : OpenRun(folder.path().filename().string(), std::move(first)),
        folder_(std::move(folder)),
        lock_(std::move(lock)) {}

  [[nodiscard]] const RunFolder* folder() const override { return &folder_; }
  [[nodiscard]] Basis basis() const override {
    return {own_source(folder_, summary.config),
            first_epoch() > 0 ? Tensors{} : folder_.read_start()};
  }
  void keep_source(std::shared_ptr<const Run> source) override {
    write_result(folder_.source(), *source);
  }
  void keep_start(const Tensors& weights) override {
    write_summary(folder_, summary);
    folder_.write_start(summary.config, weights);
  }

  void keep_beginning(const Dataset& data) override {
    write_summary(folder_, summary);
    folder_.write_config(summary.config);
    folder_.write_sample(data.sample());
  }
  void keep_checkpoint(Checkpoint state) override {
    folder_.write_checkpoint(summary.config, state);
    write_summary(folder_, summary);
  }
  void keep_snapshot(int epoch, std::vector<LayerFields> fields) override {
    folder_.write_snapshot(epoch, fields);
  }
  void keep_failure(const Array& history) override {
    folder_.write_metrics(summary.config, history);
    write_summary(folder_, summary);
  }

  void keep_model(const Model& model) override {
    const bool replaces_a_result = std::exchange(summary.result_epochs, 0) > 0;
    if (replaces_a_result) {
      summary.measurements.clear();
      summary.caution.clear();
      write_summary(folder_, summary);
    }
    folder_.write_weights(summary.config, model.weights);
    folder_.write_fields(model.stored_fields);
  }

  std::vector<std::string> finish(std::shared_ptr<const Model> model,
                                  const Analyst& analyst) override {
    const Stopwatch stopwatch;
    Summary done = concluded(summary, *model);  // a failure on the way must leave ours as it was
    Results results = report_run(folder_, done, *model, done.config, folder_.path(), analyst);
    done.measurements = std::move(results.measurements);
    done.analysis_seconds = stopwatch.seconds();
    write_summary(folder_, done);
    summary = std::move(done);
    return results.lines;
  }

 private:
  RunFolder folder_;
  FolderLock lock_;
};

class RunInMemory final : public OpenRun {
 public:
  RunInMemory(const std::string& title, std::shared_ptr<Run> result, Measuring measuring)
      : OpenRun(title, result->summary), run_(std::move(result)), measuring_(measuring) {}

  [[nodiscard]] Basis basis() const override {
    return {run_->source ? run_->source->model : nullptr, run_->start};
  }
  void keep_source(std::shared_ptr<const Run> source) override { run_->source = std::move(source); }
  void keep_start(const Tensors& weights) override { run_->start = weights; }
  void keep_checkpoint(Checkpoint state) override { run_->checkpoint = std::move(state); }
  void keep_snapshot(int epoch, std::vector<LayerFields> fields) override {
    run_->snapshots[epoch] = std::move(fields);
  }
  void keep_failure(const Array& /*history*/) override { run_->summary = summary; }

  std::vector<std::string> finish(std::shared_ptr<const Model> model,
                                  const Analyst& analyst) override {
    summary = run_->summary = concluded(summary, *model);
    run_->model = std::move(model);
    if (measuring_ == Measuring::kLater) return {};
    std::vector<std::string> lines = measure_in_memory(*run_, run_->summary.config, analyst);
    summary = run_->summary;
    return lines;
  }

 private:
  std::shared_ptr<Run> run_;
  Measuring measuring_;
};

}  // namespace

RunHandle open_stored(const RunFolder& folder) {
  read_summary(folder);  // says what is wrong before a lock file is made
  FolderLock lock = FolderLock::take(folder.path());
  return std::make_shared<RunInFolder>(folder, std::move(lock), read_summary(folder));
}

RunHandle open_run(const RunFolder& folder, const Config& config, const Dataset& data,
                   bool may_exist) {
  make_writable_folder(folder.path());
  FolderLock lock = FolderLock::take(folder.path());
  const bool stored = may_exist && folder.holds_run();
  if (!stored) folder.require_unused();  // now that nobody else can start one
  return std::make_shared<RunInFolder>(
      folder, std::move(lock), stored ? read_summary(folder) : Summary{config, data.origin});
}

RunHandle open_in_memory(const std::string& name, std::shared_ptr<Run> result,
                         Measuring measuring) {
  return std::make_shared<RunInMemory>(name, std::move(result), measuring);
}

}  // namespace evs
