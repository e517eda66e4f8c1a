#include "host/train/trainer.h"

#include <fmt/format.h>

#include <bit>

#include "host/common/stopwatch.h"
#include "host/run/stored_model.h"

namespace evs {
namespace {

bool falls_on(int epoch, int interval) { return interval > 0 && epoch % interval == 0; }

/// Epochs 1, 4, 16, ...: fields change fastest at first, and extending a run moves none of these.
bool has_snapshot(unsigned epoch) {
  return std::has_single_bit(epoch) && std::countr_zero(epoch) % 2 == 0;
}

bool is_validation(const std::string& metric) { return metric.starts_with("validation_"); }

struct Member {
  int index = 0;  ///< in the cohort
  std::shared_ptr<OpenRun> run;
  Array history;
  double earlier_seconds = 0;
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
    while (done_ < epochs_ && !members_.empty() && !hooks_.stop) {
      advance();
      if (done_ == epochs_) break;
      // Before the checkpoint, or a kill between the two would lose the snapshot for good.
      if (config_.flag("train.snapshots") && has_snapshot(done_)) save_snapshots();
      if (checkpoint_due()) save_checkpoints();
    }
    if (done_ > 0) save_checkpoints();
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

  [[nodiscard]] bool checkpoint_due() const {
    const int interval = config_.integer("train.checkpoint_every");
    if (hooks_.checkpoint_seconds <= 0) return falls_on(done_, interval);
    return interval > 0 && since_checkpoint_.seconds() >= hooks_.checkpoint_seconds;
  }

  void advance() {
    const std::vector<Metrics> all = cohort_->advance(done_, validates(done_ + 1));
    ++done_;
    std::vector<Metrics> healthy;
    drop_failures("the loss", [&](Member& member) {
      const Metrics& metrics = all[member.index];
      if (!std::isfinite(metrics[0])) return false;
      member.history.values.insert(member.history.values.end(), metrics.begin(), metrics.end());
      ++member.history.shape[0];
      healthy.push_back(metrics);
      return true;
    });
    hooks_.on_epoch(done_, healthy);
  }

  /// Calls keep(member) for each member, and fails those for which it says no.
  template <class Keep>
  void drop_failures(std::string_view what, const Keep& keep) {
    std::vector<Member> kept;
    for (Member& member : members_) {
      if (keep(member)) {
        kept.push_back(std::move(member));
      } else {
        fail(member, fmt::format("{} stopped being finite in epoch {}", what, done_));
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

  void save_checkpoints() {
    if (saved_at_ == done_) return;
    // An epoch's last step can ruin the weights after its loss was taken.
    drop_failures("the weights", [&](const Member& member) {
      Checkpoint checkpoint{cohort_->state(member.index), member.history};
      for (const auto& [name, tensor] : checkpoint.state) {
        if (!tensor.finite()) return false;
      }
      const double seconds = member.earlier_seconds + since_start_.seconds();
      hooks_.writer.add([run = member.run, checkpoint = std::move(checkpoint), seconds] {
        run->folder.write_checkpoint(run->summary.config, checkpoint);
        run->summary.epochs_done = checkpoint.epochs_done();
        run->summary.training_seconds = seconds;
        write_summary(run->folder, run->summary);
      });
      return true;
    });
    saved_at_ = done_;
    since_checkpoint_ = {};
  }

  /// Hands each member's fields to save(member, fields).
  template <class Save>
  void with_fields(const Save& save) {
    if (members_.empty()) return;
    auto all = cohort_->fields();
    drop_failures("the fields", [&](const Member& member) {
      for (const LayerFields& layer : all[member.index]) {
        if (!layer.fields.finite()) return false;
      }
      save(member, std::move(all[member.index]));
      return true;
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
  int done_;
  int saved_at_ = -1;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Cohort> cohort_;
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
