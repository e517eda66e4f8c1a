#pragma once

// What a kind of model must offer to get training, resuming, grids, analysis and the report.

#include "evs/model.h"
#include "host/data/resident_data.h"
#include "host/engine/cohort.h"
#include "host/engine/encoder.h"

namespace evs {

struct LayerInfo {
  std::string name;
  std::string title;       ///< as a report names it
  std::string field_kind;  ///< what its fields are
  std::string fields;   ///< their name in Learner::fields and in fields/, or empty if it has none
  std::string pooling;  ///< the weights, if any, with which it pools the layer before
  std::string control;  ///< a layer, if any, whose tuning is shown beside its own
  bool is_map = false;  ///< its units lie on a square grid, row by row
  bool has_drive = false;  ///< another model may learn from drive_of(name)
};

/// Settings that have no effect, each with the reason.
using IdleSettings = std::map<std::string, std::string>;
using DefaultValues = std::vector<std::pair<std::string, Value>>;
/// A layer's responses as [count, units], from [count, values].
using Responder = std::function<Array(const Array& inputs, const std::string& layer)>;

inline Responder responder_of(std::shared_ptr<Encoder> encoder) {
  return std::bind_front(&Encoder::respond, std::move(encoder));
}

/// A place at which a model adds Gaussian noise.
struct NoiseSite {
  std::string
      layer;  ///< empty for the pixels. A responder gives its noiseless part as drive_of(layer)
  double deviation = 0;
  std::string
      bias;  ///< the tensor or named row that is added at the same place, if an activation follows
  StageSettings activation;
  int units = 0;
};
inline std::string drive_of(const std::string& layer) { return layer + ".drive"; }
/// The layer that a name stands for, whether it is the layer's own or its drive's.
inline std::string without_drive(const std::string& name) { return name.substr(0, name.find('.')); }

struct EncoderOptions {
  int rows = 0;                        ///< in a batch; 0 for the model's usual number
  std::optional<uint64_t> noise_seed;  ///< the model's noise is off without one
  const NoiseDraws* draws = nullptr;   ///< with these, responses are firing rates

  bool operator==(const EncoderOptions&) const = default;
};
constexpr EncoderOptions kForTracing{.rows = 1, .noise_seed = 0};

/// What a learner is made for.
struct Members {
  std::span<const Config> configs;
  const Dataset* data = nullptr;  ///< these two are null in an encoder
  const Model* source = nullptr;
  double contrast = NAN;  ///< of the samples that it learns from, or did
};

class TrainingSet;

class ModelType {
 public:
  struct Definition {
    std::string name;
    Schema settings;         ///< its own, with StepSettings. It gets the common ones too
    DefaultValues defaults;  ///< where its own differ from the common
    /// These two hold unless it overrides layers() and own_metrics().
    std::vector<LayerInfo> layers;
    std::vector<std::string> metrics{"reconstruction"};
    std::vector<std::string> for_adam;      ///< the tensors, if any, that Workspace::adam() trains
    std::vector<std::string> other_fields;  ///< those of Learner::fields that are no layer's
    /// The tensors that describe the data. A run that starts from another's weights finds them
    /// anew.
    std::vector<std::string> from_data;
    std::vector<std::string> sizes{"units"};  ///< unless it overrides sizes()
    /// Whether training should lower the loss, to below a constant's. A local rule need not
    /// descend anything.
    bool descends = true;
    /// It learns from sequences through a source, and trains one first if none is named.
    bool needs_source = false;
    const char* sequence = "clip";  ///< its data.sequence, where a sample has several frames
    bool needs_patches = false;     ///< it cannot learn from signals
    bool takes_declared_signals =
        false;                 ///< it can after all, if data.axes says that they are meant
    double longest_epoch = 0;  ///< if positive, the most patches that an epoch has by default
    int encoder_rows = 192;    ///< in one of an encoder's batches; it must divide 1,536
  };

  explicit ModelType(Definition own);
  virtual ~ModelType() = default;

  [[nodiscard]] virtual std::vector<LayerInfo> layers(const Config& /*config*/) const {
    return definition.layers;
  }
  /// Those that come after "loss". The first is validated too.
  [[nodiscard]] virtual std::vector<std::string> own_metrics(const Config& /*config*/) const {
    return definition.metrics;
  }
  virtual Tensors first_state(const Config& config, TrainingSet& data) const = 0;
  virtual std::unique_ptr<Learner> make_learner(Workspace& workspace,
                                                const Members& members) const = 0;

  /// Throws InputError for settings of its own that are valid alone but not together.
  virtual void check_own(const Config& /*config*/) const {}
  /// The same, for the settings of its source.
  virtual void check_source(const Config& /*config*/, const Config& /*source*/) const {}
  /// Fills in the defaults that depend on other settings.
  virtual void settle(Config& /*config*/) const {}
  /// Those of its own that the others leave with nothing to do.
  [[nodiscard]] virtual IdleSettings idle_settings(const Config& /*config*/) const { return {}; }
  /// A short name that shows the main settings.
  [[nodiscard]] virtual std::string label(const Config& config) const;
  /// About how many bytes of device memory one member takes.
  [[nodiscard]] virtual double memory(const Config& config) const;
  /// If it can train in FP16: what its fused kernels need and these settings lack, if anything.
  [[nodiscard]] virtual std::string needed_for_fusing(const Config& /*config*/) const { return ""; }
  /// The settings that decide which tensors it has, and their shapes.
  [[nodiscard]] virtual std::vector<std::string> sizes(const Config& /*config*/) const {
    return definition.sizes;
  }
  /// The metric "reconstruction" is a sample's squared error times this.
  [[nodiscard]] virtual double error_weight(const Config& /*config*/) const { return 1; }
  /// Where its tensors lie, if that matters to its kernels.
  [[nodiscard]] virtual Storage storage(const Config& /*config*/, const Tensors& tensors) const {
    return storage_for(tensors, definition.for_adam);
  }
  /// A model that is built on another learns from that one's responses, and encodes through it.
  virtual ResidentData inputs(Backend& /*backend*/, const Config& /*config*/,
                              const ResidentData& data, const Model* /*source*/) const {
    return data;
  }
  /// The back end and the model must outlive the result.
  virtual Responder make_responder(Backend& backend, const Model& model,
                                   const EncoderOptions& options) const {
    return responder_of(make_encoder(backend, model, model.weights, model.shape.size(), options));
  }
  /// In the order in which a patch meets them.
  [[nodiscard]] virtual std::vector<NoiseSite> noise_sites(const Model& /*model*/) const {
    return {};
  }
  /// Adds what that computes for a layer, with its noise, to a circuit. Returns the layer's node.
  virtual int trace(Circuit& circuit, int input, const Model& model,
                    const std::string& layer) const;

  /// Throws InputError unless the settings suit the model, the data and each other.
  void check(const Config& config) const;
  /// "loss" first, and those of validation last.
  [[nodiscard]] std::vector<std::string> metrics(const Config& config) const;
  /// The back end and the source must outlive the result. `start` holds any weights to begin from.
  std::unique_ptr<Cohort> make_cohort(Backend& backend, std::span<const Config> configs,
                                      const ResidentData& data, const Model* source = nullptr,
                                      const Tensors& start = {}) const;

  Definition definition;
  Schema schema;

 protected:
  /// Its own settings among the common ones.
  [[nodiscard]] Schema with_common_settings(const Schema& own) const;
  std::shared_ptr<Encoder> make_encoder(Backend& backend, const Model& model,
                                        const Tensors& weights, int inputs,
                                        const EncoderOptions& options) const;
};

/// The first is the default.
const std::vector<const ModelType*>& model_types();
/// Throws InputError for an unknown name.
const ModelType& model_type(const std::string& name);
inline const ModelType& model_of(const Config& config) { return model_type(config.text("model")); }

inline std::vector<LayerInfo> layers_of(const Config& config) {
  return model_of(config).layers(config);
}
inline std::vector<std::string> metrics_of(const Config& config) {
  return model_of(config).metrics(config);
}
/// Throws InputError, listing the layers, if there is none of that name.
LayerInfo layer_named(const Config& config, const std::string& name);

/// The last that has fields, which is the one that is meant if none is named.
std::string main_layer(const Config& config);

/// The keys that any of the configurations has, in the order of their schemas.
std::vector<std::string> setting_keys(const std::vector<Config>& configs);
/// Those whose value is not the same in all of them.
std::vector<std::string> varying_keys(const std::vector<Config>& configs);

/// The folder, if any, that its settings name as its source.
inline std::string source_named_by(const Config& config) {
  return config.has("source") ? config.text("source") : "";
}
/// Whether it is built on another model.
inline bool takes_source(const Config& config) {
  return model_of(config).definition.needs_source || !source_named_by(config).empty();
}

}  // namespace evs
