// EVSNet (Lanning 2023): a noisy autoencoder whose two stages learn a retina and a V1.

#include "host/models/evsnet/layout.h"
#include "host/models/evsnet/learner.h"
#include "host/models/evsnet/thesis_name.h"
#include "host/models/parts.h"

namespace evs::models {

using evsnet::Layout;
using evsnet::StageOptions;

class Evsnet final : public ModelType {
 public:
  using Settings = evsnet::Settings;

  Evsnet()
      : ModelType({.name = "evsnet",
                   .settings = schema_of<Settings>(),
                   .sizes = {"retina.units", "v1.units"},
                   .needs_patches = true,
                   .takes_declared_signals = true,
                   .encoder_rows = 512}) {
    setting_in(schema, "train.batch_size").lowest = 2;  // for batch norm
  }

  [[nodiscard]] std::vector<LayerInfo> layers(const Config& config) const override {
    std::vector<LayerInfo> all;
    for (const StageOptions& stage : Settings{config}.stages) {
      all.push_back({stage.kind.name, stage.kind.title,
                     "the columns of a linear decoder fitted to the layer's responses",
                     stage.kind.name});
    }
    all.back().field_kind = "the columns of the network's own linear decoder";
    all.push_back({"reconstruction", "Reconstruction"});
    return all;
  }

  [[nodiscard]] std::vector<std::string> own_metrics(const Config& config) const override {
    std::vector<std::string> all{"reconstruction"};
    for (const StageOptions& stage : Settings{config}.stages)
      all.push_back(stage.kind.name + "_cost");
    all.emplace_back("penalty");
    return all;
  }

  Tensors first_state(const Config& config, TrainingSet& /*data*/) const override {
    return Layout(config).initial_weights(SeedSetting{config}.value);
  }

  [[nodiscard]] Storage storage(const Config& config, const Tensors& /*tensors*/) const override {
    return Layout(config).storage;
  }
  std::unique_ptr<Learner> make_learner(Workspace& w, const Members& members) const override {
    return evsnet::make_learner(w, members);
  }
  [[nodiscard]] std::vector<NoiseSite> noise_sites(const Model& model) const override {
    return evsnet::noise_sites(model);
  }

  /// A constant rate is the thesis's procedure, and a user who rescales the patches means it.
  void settle(Config& config) const override {
    const auto switch_off = [&](const char* key) {
      if (config.origin(key) == Origin::kDefault)
        config.replace(key, config.setting(key).former.value_or(0.0));
    };
    const DataSettings data{config};
    const bool usual_patches =
        data.scale == 1 && (data.normalization == Normalization::kMax || data.are_ready());
    const bool constant = StepSettings{config}.has_constant_rate();
    for (const char* key : {"train.decoder_rate", "train.encoder_rate", "train.passes"}) {
      if (constant) switch_off(key);
    }
    if (constant || !usual_patches) switch_off("train.reference_contrast");
  }

  [[nodiscard]] IdleSettings idle_settings(const Config& config) const override {
    const Settings settings{config};
    IdleSettings idle;
    for (const StageOptions& stage : settings.stages) {
      if (stage.activation != Activation::kSigmoid) continue;
      for (const char* key : {".slope", ".beta"})
        idle[stage.kind.name + key] = "a sigmoid is never negative";
    }
    if (settings.step.has_constant_rate())
      idle["train.split_units"] = "units are split only under train.schedule=linear_decay";
    return idle;
  }

  [[nodiscard]] std::string label(const Config& config) const override {
    return thesis_name(config);
  }
  [[nodiscard]] int widest(const Config& config) const override { return Layout(config).widest(); }

  [[nodiscard]] double error_weight(const Config& config) const override {
    return Settings{config}.over_pixels == evsnet::SumOrMean::kMean
               ? 1.0 / input_shape(config).size()
               : 1;
  }

  [[nodiscard]] double memory(const Config& config) const override {
    const Layout layout(config);
    const double pixels = layout.pixels;
    const double retina = layout.stages.front().units;
    double units = 0;
    for (const evsnet::StageLayout& stage : layout.stages) units += stage.units;
    const double rows = StepSettings{config}.batch_size;
    double slabs = 4.0 * layout.storage.parameters.size;  // with gradients and Adam's two moments
    double batch = rows * (3 * pixels + 6 * units);
    if (PrecisionSetting{config}.value == PrecisionChoice::kFp16) {
      slabs += 0.6 * layout.storage.parameters.size;  // the padded copy in FP16
      batch += (rows + 64) * (1.1 * pixels + 4.5 * units);
    }
    const double order =
        7.0 * DataSettings{config}.patches;  // with the keys and space to sort them
    return sizeof(float) * (slabs + batch + order + retina * (retina + pixels));
  }
};

template const ModelType* instance<Evsnet>();

}  // namespace evs::models
