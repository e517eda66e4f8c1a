#pragma once

// What a model computes, as programs on a workspace. The loop around them, validation, checkpoints
// and encoding are the same for all models, and are in cohort.cpp and encoder.cpp.

#include <optional>

#include "host/engine/workspace.h"

namespace evs {

/// Where each layer's responses lie, by its name.
using Layers = std::map<std::string, Matrix>;

/// The work of one validation.
struct Validation {
  Program batch;
  int batches = 0;  ///< how often to run it
  Program rest;     ///< runs once, after them
  int samples = 0;
};

class Learner {
 public:
  explicit Learner(Workspace& workspace) : w_(workspace) {}
  virtual ~Learner() = default;

  // A training step is these three in turn. Each is asked for once, and an encoder asks only for
  // the first.

  /// From the workspace's input to the layers, which it lists in `layers`.
  virtual Program respond(Layers& layers) = 0;
  /// From the layers to the totals of the metrics. It must leave the weights as they are.
  virtual Program measure() = 0;
  /// From what those two computed to new weights.
  virtual Program learn() = 0;

  /// Completes a member's metrics from their means over the samples. `weights` are its own after
  /// the epoch if concludes_from_weights(), and else empty. By default the loss is the error.
  virtual void conclude(Averages& metrics, int /*member*/, const Tensors& /*weights*/) const {
    metrics["loss"] = metrics.at("reconstruction");
  }
  [[nodiscard]] virtual bool concludes_from_weights() const { return false; }
  /// One member's fields, each as [units, inputs].
  [[nodiscard]] virtual std::vector<LayerFields> fields(const Tensors& weights) const {
    return {{"filters", weights.at("weight")}};
  }

  // The rest is for models with special needs.

  /// Adds any fields that must be found from responses, to those of each member.
  virtual void add_measured_fields(std::vector<std::vector<LayerFields>>& /*fields*/) {}
  /// How many passes come before the first epoch. prepare() sees them as negative epochs.
  [[nodiscard]] virtual int lead_in() const { return 0; }
  /// What to run before each epoch. It must take no memory.
  virtual Program prepare(int /*epoch*/) { return {}; }
  /// For a response that must be planned anew as the weights change: how many batches may pass
  /// between calls of revised_response(), which gives a new program if they call for one.
  [[nodiscard]] virtual std::optional<int> batches_between_revisions() const { return {}; }
  virtual std::optional<Program> revised_response() { return {}; }
  /// A member's penalties and shares of the rate. The cohort fills in the rate itself.
  [[nodiscard]] virtual AdamSettings adam_settings(int /*member*/) const { return {}; }
  /// How a training step's products are rounded.
  [[nodiscard]] virtual Precision precision() const { return Precision::kFp32; }

  /// What replaces a validation on whole batches with respond() and measure().
  virtual std::optional<Validation> own_validation() { return {}; }
  /// What replaces respond() in an encoder, for the first `rows` rows of the input.
  virtual std::optional<Program> own_encoding(const std::string& /*layer*/, int /*rows*/) {
    return {};
  }
  /// A whole step in fewer kernels, or nothing.
  [[nodiscard]] virtual Program fused_step() const { return {}; }
  /// Such kernels keep their own copy of the weights, and are checked at each checkpoint: this says
  /// for each member what is wrong, or is empty.
  virtual void weights_replaced() {}
  virtual std::future<std::vector<std::string>> find_faults() { return {}; }

 protected:
  Workspace& w_;
};

}  // namespace evs
