#pragma once

// A classic model is its first state and three short programs. The loop around them, validation,
// checkpoints and encoding are the same for all, and are in learner.cpp.

#include "host/models/classic/workspace.h"
#include "host/models/model.h"
#include "host/models/steps.h"

namespace evs::classic {

using Averages = std::map<std::string, double>;

class Learner {
 public:
  Learner(Workspace& workspace, Config config) : w_(workspace), config_(std::move(config)) {}
  virtual ~Learner() = default;

  /// From the workspace's input to the layers, which it lists in `layers`.
  virtual Program respond(std::map<std::string, Matrix>& layers) = 0;
  /// Goes on from there to the totals of the metrics.
  virtual Program measure() = 0;
  /// Goes on from there to new weights. It is asked for again when the rate changes, and so must
  /// allocate nothing.
  [[nodiscard]] virtual Program learn(float rate) const = 0;

  /// How many passes come before the first epoch. prepare() sees them as negative epochs.
  [[nodiscard]] virtual int lead_in() const { return 0; }
  /// Runs before each epoch. Like learn(), it must allocate nothing.
  [[nodiscard]] virtual Program prepare(int /*epoch*/) const { return {}; }
  /// For a model whose response must be planned anew as its weights change: how often to ask.
  [[nodiscard]] virtual std::optional<int> batches_between_checks() const { return std::nullopt; }
  /// What replaces respond()'s program, if the weights now call for another. It allocates nothing.
  virtual std::optional<Program> revised_response() { return std::nullopt; }
  /// Completes the metrics from their means over the inputs. By default the loss is the error.
  virtual void conclude(Averages& metrics) const { metrics["loss"] = metrics.at("reconstruction"); }
  /// Each as [units, inputs].
  [[nodiscard]] virtual std::vector<LayerFields> fields() const {
    return {{"filters", w_.fetch("weight")}};
  }

 protected:
  /// Leaves input - estimate in `residual`, and adds its squares to the metric "reconstruction".
  Program measure_error(const Matrix& residual, const Matrix& estimate);
  /// Adds the share of the units that are not zero to the metric "active".
  Program measure_activity(const Matrix& code);

  Workspace& w_;
  Config config_;
};

struct Definition {
  std::string name;
  Schema settings;  ///< its own; it gets the common ones, and train.batch_size, rate and schedule
  std::vector<std::pair<std::string, Value>> defaults;  ///< where its own differ from the common
  std::vector<std::string> metrics;                     ///< after "loss"
  std::vector<LayerInfo> layers;
  /// From the settings and the training data.
  std::function<Tensors(const Config&, const Array&)> first_state;
  std::function<std::unique_ptr<Learner>(Workspace&, const Config&)> make_learner;
};

ModelType model_type(const Definition& definition);

/// For a model whose inputs are not the data itself.
std::unique_ptr<Cohort> make_cohort(Backend& backend, const Definition& definition,
                                    const Config& config, const DeviceData& data);
std::unique_ptr<Encoder> make_encoder(Backend& backend, const Definition& definition,
                                      const Config& config, const Tensors& weights, int inputs);

template <class Kind>
std::unique_ptr<Learner> make(Workspace& workspace, const Config& config) {
  return std::make_unique<Kind>(workspace, config);
}

}  // namespace evs::classic
