#pragma once

#include "evs/data.h"
#include "host/engine/graph_loop.h"
#include "host/engine/learner.h"
#include "host/engine/train_settings.h"

namespace evs {

/// One value for each of a model's metrics, or NaN for a validation that did not run.
using Metrics = std::vector<float>;

struct CheckedState {
  Tensors tensors;
  std::string fault;  ///< why it cannot be trusted, or empty
};

/// Models of one shape that learn side by side. A single run is a cohort of one. What begins with
/// `begin` only queues its work, so more can be queued before get() waits for it. The results must
/// not outlive the cohort.
class Cohort {
 public:
  /// `shape` is that of a field.
  Cohort(std::unique_ptr<Workspace> workspace, std::unique_ptr<Learner> learner,
         std::span<const Config> configs, std::vector<std::string> metrics, InputShape shape);

  /// Learns from epoch number `epoch`, which counts from 0. The result depends on nothing but the
  /// state and the epoch, which is what makes resuming exact.
  std::future<std::vector<Metrics>> begin_epoch(int epoch, bool validate);
  std::vector<Metrics> advance(int epoch, bool validate) {
    return begin_epoch(epoch, validate).get();
  }

  /// All that a checkpoint holds, for the first `members`.
  std::future<std::vector<CheckedState>> begin_checkpoint(int members);
  Tensors state(int member) { return w_->weights.fetch_later(member, 1, true).get().front(); }
  void restore(int member, const Tensors& state);
  /// The part of the state that an encoder needs.
  Tensors weights(int member) { return w_->weights.fetch_later(member, 1, false).get().front(); }
  /// For each member, the fields of each layer. It leaves the state as it is.
  std::vector<std::vector<LayerFields>> fields();

  /// The operations that an epoch repeats, and the same work without fused kernels.
  [[nodiscard]] Program step() const;
  [[nodiscard]] Program plain_step() const;

 private:
  void set_rates(int epoch);
  void plan_loops();
  Validation validation_on_whole_batches();
  /// Returns how many samples it took.
  double train(int epoch);
  void train_batches(int count);
  std::future<std::vector<Averages>> evaluate();
  [[nodiscard]] Metrics metrics_of(int member, Averages training, Averages validation,
                                   const Tensors& weights) const;

  std::unique_ptr<Workspace> w_;
  std::unique_ptr<Learner> learner_;
  std::vector<StepSettings> members_;
  EpochSettings length_;
  std::vector<std::string> metrics_;
  InputShape shape_;
  Program response_;
  Program measures_;
  Program update_;
  Validation validation_;
  std::unique_ptr<GraphLoop> training_loop_;
  std::unique_ptr<GraphLoop> validation_loop_;
  bool has_trained_ = false;
};

}  // namespace evs
