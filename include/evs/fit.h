#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "evs/model.h"
#include "evs/table.h"

namespace evs {

/// How training stands after an epoch.
struct Progress {
  int epochs_done = 0;
  int epochs = 0;
  /// For each member, the epoch's metrics with "loss" first, or nothing if it has failed. Those of
  /// validation are NaN after an epoch that had none.
  std::vector<Measurements> metrics;
  std::vector<std::string> runs;  ///< each member's name, if it is a run that has one
};

/// Where one model stands, and all that it takes to go on.
struct Checkpoint {
  Tensors state;
  Array history;          ///< [epochs done, metrics]
  std::string data_hash;  ///< of the samples that it learned from, if that is known

  [[nodiscard]] int epochs_done() const { return history.rows(); }
};

/// Trains one model, or a cohort of them side by side, in memory. It gives the same weights as the
/// command line does with the same settings, data and device. One thread may use it at a time.
class Fit {
 public:
  /// Makes the samples and the first weights. The members may differ in their seeds, and in any
  /// setting whose role is kPerMember. `source` is the model that complex cells are built on.
  /// `init` is a model whose weights all members start from.
  /// Throws InputError for settings that do not suit the data or each other.
  Fit(std::vector<Config> members, const Data& data, const Compute& compute = {},
      std::shared_ptr<const Model> source = nullptr, const Model* init = nullptr);
  Fit(const Config& config, const Data& data, const Compute& compute = {},
      std::shared_ptr<const Model> source = nullptr, const Model* init = nullptr)
      : Fit(std::vector{config}, data, compute, std::move(source), init) {}
  Fit(Fit&&) noexcept;
  Fit& operator=(Fit&&) noexcept;
  ~Fit();

  /// Trains to the end, or until `go_on` returns false. With `go_on`, training pauses after each
  /// epoch to call it, so it may ask for a model or a checkpoint. A member that diverges does not
  /// hold up the others, and TrainingFailed is thrown only if none is left.
  void train(const std::function<bool(const Progress&)>& go_on = {});
  /// Trains for one more epoch, if any is left.
  Progress epoch();
  /// Sentences on how the data was taken, which the command line would print.
  [[nodiscard]] std::vector<std::string> notes() const;
  [[nodiscard]] int epochs_done() const;
  [[nodiscard]] bool done() const;

  /// A member as it stands now. Throws TrainingFailed if it diverged, or ended without learning.
  [[nodiscard]] Model model(int member = 0);

  /// A member's state when training last paused with it sound. It is empty before any training.
  [[nodiscard]] const Checkpoint& checkpoint(int member = 0) const;
  /// Lets a Fit that has not begun go on, exactly, from one checkpoint for each member.
  void restore(std::vector<Checkpoint> checkpoints);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace evs
