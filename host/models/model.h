#pragma once

// What a kind of model must offer to get training, resuming, grids, analysis and the report.

#include <functional>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "evs/array.h"
#include "evs/config.h"
#include "host/data/dataset.h"
#include "kernels/backend.h"

namespace evs {

/// A finished run that another model is built on.
struct Source {
  Config config;
  Tensors weights;
  std::string layer;  ///< its last that has fields and pools nothing
  Array fields;
  Array sample;  ///< of its patches
};

/// Rows of training and validation data on a device, shared by all of its models.
struct DeviceData {
  Matrix training;
  Matrix validation;
  const Dataset* host = nullptr;   ///< the same rows, for a model's first state
  const Source* source = nullptr;  ///< for a model that has the setting `source`
};

/// One value for each of ModelType::metrics, or NaN for a validation that did not run.
using Metrics = std::vector<float>;

struct CheckedState {
  Tensors tensors;
  std::string fault;  ///< why it cannot be trusted, or empty
};

/// Models of one shape that learn side by side. A single run is a cohort of one.
class Cohort {
 public:
  virtual ~Cohort() = default;

  /// Learns from epoch number `epoch` (from 0) of the data, in whatever way the model does. The
  /// result depends on nothing but the state and the epoch, which is what makes resuming exact.
  virtual std::vector<Metrics> advance(int epoch, bool validate) = 0;

  /// advance() and state(), for a caller that keeps a GPU busy. They need only queue the work, so
  /// more can be queued before get() waits for it. The results must not outlive the cohort.
  virtual std::future<std::vector<Metrics>> begin_epoch(int epoch, bool validate);
  virtual std::future<std::vector<CheckedState>> begin_checkpoint(int members);

  /// The operations that advance() repeats, for a benchmark to time.
  [[nodiscard]] virtual Program step() const = 0;
  /// The same work without fused kernels, so that its products can be counted.
  [[nodiscard]] virtual Program plain_step() const { return step(); }

  /// All that a checkpoint holds.
  virtual Tensors state(int member) = 0;
  virtual void restore(int member, const Tensors& state) = 0;

  /// The part of the state that an Encoder needs.
  virtual Tensors weights(int member) = 0;

  /// For each member, the fields of each layer. It leaves the state as it is.
  virtual std::vector<std::vector<LayerFields>> fields() = 0;
};

/// A trained model, frozen and free of noise.
class Encoder {
 public:
  virtual ~Encoder() = default;
  /// [count, units] from [count, pixels]. The layer is one of ModelType::layers.
  virtual Array respond(const Array& inputs, const std::string& layer) = 0;
};

struct LayerInfo {
  std::string name;
  std::string title;       ///< as a report names it
  std::string field_kind;  ///< what its fields are
  std::string fields;      ///< their name in Cohort::fields and in fields/, or empty if it has none
  std::string pooling;     ///< the weights, if any, with which it pools the layer before
  std::string control;     ///< a layer, if any, whose tuning is shown beside its own
};

/// Settings that have no effect, each with the reason.
using IdleSettings = std::map<std::string, std::string>;

struct ModelType {
  std::string name;
  Schema schema;
  std::vector<std::string> metrics;  ///< "loss" first; those of validation start "validation_"
  std::vector<LayerInfo> layers;

  /// Throws InputError for settings that are valid alone but not together.
  std::function<void(const Config&)> check;
  /// Fills in the defaults that depend on other settings.
  void (*settle)(Config&) = nullptr;
  /// Those of its own that the others leave with nothing to do.
  IdleSettings (*idle_settings)(const Config&) = nullptr;
  /// If positive, the most patches that an epoch has by default.
  double longest_epoch = 0;
  /// Whether training should lower the loss, to below a constant's. A local rule need not descend
  /// anything.
  bool descends = true;
  /// Whether a larger train.epochs leaves the earlier epochs as they were.
  bool (*extendable)(const Config&);
  /// A short name that shows the main settings.
  std::string (*label)(const Config&);
  /// Runs with the same data, length and shape can share a cohort.
  std::string (*shape)(const Config&);
  /// About how many bytes of device memory one member takes.
  std::function<double(const Config&)> memory;
  /// The most values in its input or in a layer, for a model that can train in FP16.
  int (*widest)(const Config&) = nullptr;

  std::function<std::unique_ptr<Cohort>(Backend&, std::span<const Config>, const DeviceData&)>
      make_cohort;
  /// The source must outlive the encoder.
  std::function<std::unique_ptr<Encoder>(Backend&, const Config&, const Tensors& weights,
                                         const Source*)>
      make_encoder;
};

/// Throws InputError unless the data is square patches.
void require_patches(const Config& config);

/// The first is the default.
const std::vector<ModelType>& model_types();

/// Throws InputError for an unknown name.
const ModelType& model_type(const std::string& name);
inline const ModelType& model_of(const Config& config) { return model_type(config.text("model")); }

/// About how many bytes of device memory one model and its patches take.
inline double training_bytes(const Config& config) {
  return model_of(config).memory(config) + dataset_bytes(config);
}

}  // namespace evs
