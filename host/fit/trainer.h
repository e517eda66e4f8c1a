#pragma once

#include <climits>
#include <deque>

#include "evs/fit.h"
#include "host/models/model_type.h"

namespace evs {

/// How a caller follows training. Any may be left empty. Members are counted as in the cohort.
struct TrainingHooks {
  /// Once it is true, training takes a checkpoint after the current epoch and returns.
  std::function<bool()> stopped;
  /// Whether to take one after that many epochs. There is always one at the end.
  std::function<bool(int epochs)> checkpoint_due;
  std::function<void(const Progress&)> on_epoch;
  std::function<void(int member, Checkpoint)> on_checkpoint;
  /// The fields after epochs 1, 4, 16, ..., if train.snapshots asks for them.
  std::function<void(int member, int epoch, std::vector<LayerFields>)> on_snapshot;
  /// The member has diverged. Nothing more is heard of it, and the others go on.
  std::function<void(int member, const std::string& reason, const Array& history)> on_failure;
};

/// What a cohort takes from other models. Either may be empty.
struct Basis {
  std::shared_ptr<const Model> source;
  Tensors start;  ///< the weights that it begins from
};

/// Takes a cohort through its epochs.
class Trainer {
 public:
  /// Copies of the first member, whose results are dropped, fill the cohort up to `width`.
  Trainer(Backend& backend, std::vector<Config> configs, const ResidentData& data, Basis basis,
          int width, TrainingHooks hooks);

  [[nodiscard]] bool can_restore(const Checkpoint& checkpoint) const;
  /// Before any training. All members must be restored to the same epoch.
  void restore(int member, Checkpoint checkpoint);
  /// Until that many epochs are done, or all of them.
  void train(int until = INT_MAX);
  [[nodiscard]] int epochs_done() const { return done_; }
  [[nodiscard]] bool done() const { return done_ == length_.epochs; }
  /// Calls use(member, model) for each member that has not failed.
  void with_models(const std::function<void(int, Model)>& use);

 private:
  /// Work that the device has been given, whose result the host has yet to look at. It is an epoch
  /// or a checkpoint.
  struct Pending {
    int epochs_done;
    std::future<std::vector<Metrics>> metrics;
    std::future<std::vector<CheckedState>> states;
  };

  [[nodiscard]] bool validates(int epoch) const;
  [[nodiscard]] bool takes_snapshot(int epoch) const;
  void begin_checkpoint();
  void catch_up(int epochs);
  void record(const std::vector<Metrics>& all);
  void pass_on(std::vector<CheckedState> states);
  void drop_failures(const std::function<std::string(int)>& use);
  void with_fields(const std::function<void(int, std::vector<LayerFields>)>& use);

  std::vector<Config> configs_;
  TrainingHooks hooks_;
  EpochSettings length_{configs_.front()};
  std::vector<std::string> metrics_ = metrics_of(configs_.front());
  std::shared_ptr<const Model> source_;
  Array sample_;
  double contrast_;
  std::string image_level_;
  int lead_;  ///< a GPU is kept an epoch ahead of the host, so that it never waits for it
  bool in_fp16_;
  int done_ = 0;   ///< epochs whose results the host has seen
  int begun_ = 0;  ///< epochs that the device has been given
  int saved_at_ = 0;
  std::vector<int> healthy_;
  std::vector<Array> histories_;
  std::unique_ptr<Cohort> cohort_;
  std::deque<Pending> pending_;
};

}  // namespace evs
