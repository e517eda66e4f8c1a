#include "host/fit/trainer.h"

#include <fmt/format.h>

#include <bit>
#include <deque>

#include "host/base/stopwatch.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

bool falls_on(int epoch, int interval) { return interval > 0 && epoch % interval == 0; }

/// Epochs 1, 4, 16, ...: fields change fastest at first, and extending a run moves none of these.
bool has_snapshot(unsigned epoch) {
  return std::has_single_bit(epoch) && std::countr_zero(epoch) % 2 == 0;
}

bool is_validation(const std::string& metric) { return metric.starts_with("validation_"); }

/// An earlier result's files are about to be replaced, one at a time.
void withdraw_result(OpenRun& run) {
  if (std::exchange(run.summary.result_epochs, 0) == 0) return;
  run.summary.measurements.clear();
  run.summary.caution.clear();
  write_summary(run.folder, run.summary);
}

struct Member {
  int index = 0;  ///< in the cohort
  std::shared_ptr<OpenRun> run;
  Array history;
  double earlier_seconds = 0;
};

/// Work that the device has been given, whose result the host has yet to look at. It is an epoch or
/// a checkpoint.
struct Pending {
  int epochs_done;
  std::future<std::vector<Metrics>> metrics;
  std::future<std::vector<CheckedState>> states;
};

class Trainer {
 public:
  Trainer(Backend& backend, DeviceData data, const std::vector<std::shared_ptr<OpenRun>>& runs,
          const TrainingHooks& hooks)
      : hooks_(hooks),
        config_(runs[0]->summary.config),
        model_(model_of(config_)),
        epochs_(config_.integer("train.epochs")),
        done_(runs[0]->first_epoch()),
        begun_(done_),
        lead_(backend.reads_host_memory() ? 0 : 1),
        in_fp16_(runs[0]->summary.precision() == "fp16"),
        source_(own_source(runs[0]->folder, config_)) {
    data.source = source_.get();
    std::vector<Config> configs;
    configs.reserve(runs.size());
    for (const auto& run : runs) configs.push_back(run->summary.config);
    while (std::ssize(configs) < hooks.width) configs.push_back(config_);
    cohort_ = model_.make_cohort(backend, configs, data);
    for (const auto& run : runs) join(run);
  }

  void train() {
    while (begun_ < epochs_ && !members_.empty() && !hooks_.stop) {
      begin_epoch();
      if (begun_ == epochs_) break;
      // Before the checkpoint, or a kill between the two would lose the snapshot for good.
      if (config_.flag("train.snapshots") && has_snapshot(begun_)) save_snapshots();
      if (checkpoint_due()) begin_checkpoint();
      catch_up(begun_ - lead_);
    }
    if (begun_ > 0) begin_checkpoint();
    catch_up(begun_);
    if (done_ == epochs_) save_results();
  }

 private:
  void join(const std::shared_ptr<OpenRun>& run) {
    Member member{static_cast<int>(members_.size()), run, Array({0, std::ssize(model_.metrics)}),
                  run->summary.training_seconds};
    if (auto checkpoint = std::exchange(run->checkpoint, std::nullopt)) {
      cohort_->restore(member.index, checkpoint->state);
      member.history = std::move(checkpoint->history);
      if (!validates(done_)) forget_validation(member.history.row(done_ - 1));
    }
    members_.push_back(std::move(member));
  }

  /// An extended run's old last epoch had a validation that a longer run would not have had.
  void forget_validation(std::span<float> metrics) const {
    for (size_t i = 0; i < metrics.size(); ++i) {
      if (is_validation(model_.metrics[i])) metrics[i] = NAN;
    }
  }

  [[nodiscard]] bool validates(int epoch) const {
    const int interval = config_.integer("train.validate_every");
    return interval > 0 && (falls_on(epoch, interval) || epoch == epochs_);
  }

  /// In the history, such a validation would look like one that had not run.
  [[nodiscard]] bool hides_overflow(const Metrics& metrics) const {
    const auto is_finite = [](float value) { return std::isfinite(value); };
    return in_fp16_ && validates(done_) && !std::ranges::all_of(metrics, is_finite);
  }

  [[nodiscard]] bool checkpoint_due() const {
    const int interval = config_.integer("train.checkpoint_every");
    if (hooks_.checkpoint_seconds <= 0) return falls_on(begun_, interval);
    return interval > 0 && since_checkpoint_.seconds() >= hooks_.checkpoint_seconds &&
           hooks_.writer.idle();
  }

  void begin_epoch() {
    pending_.push_back({begun_ + 1, cohort_->begin_epoch(begun_, validates(begun_ + 1)), {}});
    ++begun_;
  }

  void begin_checkpoint() {
    if (saved_at_ == begun_ || members_.empty()) return;
    pending_.push_back({begun_, {}, cohort_->begin_checkpoint(members_.back().index + 1)});
    saved_at_ = begun_;
    since_checkpoint_ = {};
  }

  /// Waits for the work up to the end of that many epochs, and deals with its results.
  void catch_up(int epochs) {
    for (; !pending_.empty() && pending_.front().epochs_done <= epochs; pending_.pop_front()) {
      Pending& next = pending_.front();
      done_ = next.epochs_done;
      if (next.metrics.valid()) record(next.metrics.get());
      if (next.states.valid()) save_checkpoints(next.states.get());
    }
  }

  void record(const std::vector<Metrics>& all) {
    std::vector<Metrics> healthy;
    drop_failures([&](Member& member) -> std::string {
      const Metrics& metrics = all[member.index];
      if (!std::isfinite(metrics[0])) return "the loss stopped being finite";
      if (hides_overflow(metrics)) return "the validation loss stopped being finite";
      member.history.values.insert(member.history.values.end(), metrics.begin(), metrics.end());
      ++member.history.shape[0];
      healthy.push_back(metrics);
      return "";
    });
    hooks_.on_epoch(done_, healthy);
  }

  /// Calls use(member) for each member, and fails those for which it returns a fault.
  template <class Use>
  void drop_failures(const Use& use) {
    std::vector<Member> kept;
    for (Member& member : members_) {
      if (const std::string fault = use(member); fault.empty()) {
        kept.push_back(std::move(member));
      } else {
        fail(member, fmt::format("{} in epoch {}", fault, done_));
      }
    }
    members_ = std::move(kept);
  }

  void fail(const Member& member, const std::string& reason) {
    hooks_.writer.add([member, reason, on_end = hooks_.on_end] {
      OpenRun& run = *member.run;
      run.summary.status = "failed";
      run.summary.failure = reason;
      run.folder.write_metrics(run.summary.config, member.history);
      write_summary(run.folder, run.summary);
      on_end(member.run);
    });
  }

  void save_checkpoints(std::vector<CheckedState> states) {
    drop_failures([&](const Member& member) -> std::string {
      auto& [tensors, fault] = states[member.index];
      // An epoch's last step can ruin the weights after its loss was taken.
      for (const auto& [name, tensor] : tensors) {
        if (!tensor.finite()) return "the weights stopped being finite";
      }
      if (!fault.empty()) return fault;
      Checkpoint checkpoint{std::move(tensors), member.history};
      const double seconds = member.earlier_seconds + since_start_.seconds();
      hooks_.writer.add([run = member.run, checkpoint = std::move(checkpoint), seconds] {
        run->folder.write_checkpoint(run->summary.config, checkpoint);
        run->summary.epochs_done = checkpoint.epochs_done();
        run->summary.training_seconds = seconds;
        write_summary(run->folder, run->summary);
      });
      return "";
    });
  }

  /// Hands each member's fields to save(member, fields).
  template <class Save>
  void with_fields(const Save& save) {
    catch_up(begun_);
    if (members_.empty()) return;
    auto all = cohort_->fields();
    drop_failures([&](const Member& member) -> std::string {
      for (const LayerFields& layer : all[member.index]) {
        if (!layer.fields.finite()) return "the fields stopped being finite";
      }
      save(member, std::move(all[member.index]));
      return "";
    });
  }

  void save_snapshots() {
    with_fields([&](const Member& member, std::vector<LayerFields> fields) {
      hooks_.writer.add([run = member.run, epoch = done_, fields = std::move(fields)] {
        run->folder.write_snapshot(epoch, fields);
      });
    });
  }

  void save_results() {
    const bool snapshot = config_.flag("train.snapshots") && has_snapshot(done_);
    with_fields([&](const Member& member, std::vector<LayerFields> fields) {
      hooks_.writer.add([run = member.run, weights = cohort_->weights(member.index),
                         fields = std::move(fields), snapshot, on_end = hooks_.on_end] {
        if (snapshot) run->folder.write_snapshot(run->summary.epochs_done, fields);
        withdraw_result(*run);
        run->folder.write_weights(run->summary.config, weights);
        run->folder.write_fields(fields);
        on_end(run);
      });
    });
  }

  const TrainingHooks& hooks_;
  Config config_;  ///< of the first member, for what all of them share
  const ModelType& model_;
  int epochs_;
  int done_;   ///< epochs whose results the host has seen
  int begun_;  ///< epochs that the device has been given
  int lead_;   ///< a GPU is kept an epoch ahead of the host, so that it never waits for it
  bool in_fp16_;
  int saved_at_ = -1;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Cohort> cohort_;
  std::deque<Pending> pending_;
  std::vector<Member> members_;  ///< those that have not failed
  Stopwatch since_start_;
  Stopwatch since_checkpoint_;
};

}  // namespace

void train_cohort(Backend& backend, const DeviceData& data,
                  const std::vector<std::shared_ptr<OpenRun>>& runs, const TrainingHooks& hooks) {
  Trainer(backend, data, runs, hooks).train();
}

}  // namespace evs
