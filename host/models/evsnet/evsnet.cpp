// EVSNet (Lanning 2023): a noisy autoencoder whose stages learn a retina and a V1.

#include <fmt/format.h>

#include <mutex>
#include <ranges>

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
                   .needs_patches = true,
                   .takes_declared_signals = true,
                   .encoder_rows = 512}) {
    adjust(schema);
  }

  [[nodiscard]] std::vector<LayerInfo> layers(const Config& config) const override {
    std::vector<LayerInfo> all;
    for (const StageOptions& stage : Settings{config}.stages) {
      all.push_back({stage.name, evsnet::stage_title(stage.name),
                     "the columns of a linear decoder fitted to the layer's responses",
                     stage.name});
      all.back().has_drive = true;
    }
    all.back().field_kind = "the columns of the network's own linear decoder";
    all.push_back({"reconstruction", "Reconstruction"});
    return all;
  }

  [[nodiscard]] std::vector<std::string> own_metrics(const Config& config) const override {
    std::vector<std::string> all{"reconstruction"};
    for (const StageOptions& stage : Settings{config}.stages) all.push_back(stage.name + "_cost");
    all.emplace_back("penalty");
    return all;
  }

  Tensors first_state(const Config& config, TrainingSet& /*data*/) const override {
    const Layout layout(config);
    const Settings settings{config};
    Tensors state = layout.initial_weights(SeedSetting{config}.value);
    for (const auto& [stage, slots] : std::views::zip(settings.stages, layout.stages)) {
      if (!slots.is_normalized()) continue;
      const MatrixXd self = stage.normalization_self * MatrixXd::Identity(stage.units, stage.units);
      state[slots.roots_name()] =
          to_array((self.array() + stage.normalization_pool).sqrt().matrix());
    }
    return state;
  }

  /// The first weights of a normalisation are among them, since those of `init` would replace them.
  [[nodiscard]] std::vector<std::string> sizes(const Config& config) const override {
    std::vector<std::string> keys{"stages"};
    for (const StageOptions& stage : Settings{config}.stages) {
      for (const char* key :
           {".units", ".map", ".normalization", ".normalization_self", ".normalization_pool"})
        keys.push_back(stage.name + key);
    }
    return keys;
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
      const auto add = [&](std::initializer_list<const char*> keys, const std::string& reason) {
        for (const char* key : keys) idle[stage.name + key] = reason;
      };
      if (stage.nonlinearity == evsnet::Nonlinearity::kLinear) {
        add({".slope"}, "a linear activation has no leak");
      } else if (stage.nonlinearity != evsnet::Nonlinearity::kLeakyRelu) {
        add({".slope", ".beta"},
            "a " + config.text(stage.name + ".activation") + " is never negative");
      }
      if (stage.normalization == evsnet::Division::kNone)
        add({".normalization_self", ".normalization_pool"}, stage.name + ".normalization is none");
    }
    if (settings.step.has_constant_rate())
      idle["train.split_units"] = "units are split only under train.schedule=linear_decay";
    return idle;
  }

  [[nodiscard]] std::string label(const Config& config) const override {
    const Settings settings{config};
    const auto is_as_in_thesis = [](const StageOptions& stage) {
      return stage.map == evsnet::StageMap::kResidual &&
             stage.normalization == evsnet::Division::kNone &&
             stage.nonlinearity <= evsnet::Nonlinearity::kLeakyRelu;
    };
    if (settings.names == evsnet::kThesisStages &&
        std::ranges::all_of(settings.stages, is_as_in_thesis))
      return thesis_name(config);
    std::string name = definition.name;
    for (const StageOptions& stage : settings.stages) name += "_" + std::to_string(stage.units);
    return name;
  }

  [[nodiscard]] std::string needed_for_fusing(const Config& config) const override {
    const Layout layout(config);
    if (std::ranges::any_of(layout.stages, &evsnet::StageLayout::is_normalized))
      return "stages without divisive normalisation";
    return needed_to_fuse_rows_of(layout.widest());
  }

  [[nodiscard]] double error_weight(const Config& config) const override {
    return Settings{config}.over_pixels == evsnet::SumOrMean::kMean
               ? 1.0 / input_shape(config).size()
               : 1;
  }

  [[nodiscard]] double memory(const Config& config) const override {
    const Layout layout(config);
    const double pixels = layout.pixels;
    const double rows = StepSettings{config}.batch_size;
    double units = 0;
    double fitted = 0;  // the widest stage whose decoder is fitted
    double normalizations = 0;
    for (const evsnet::StageLayout& stage : layout.stages) {
      units += stage.units;
      if (&stage != &layout.stages.back()) fitted = std::max<double>(fitted, stage.units);
      if (stage.is_normalized()) normalizations += stage.units * (stage.units + 7 * rows);
    }
    double slabs = 4.0 * layout.storage.parameters.size;  // with gradients and Adam's two moments
    double batch = rows * (3 * pixels + 6 * units);
    if (PrecisionSetting{config}.value == PrecisionChoice::kFp16) {
      slabs += 0.6 * layout.storage.parameters.size;  // the padded copy in FP16
      batch += (rows + 64) * (1.1 * pixels + 4.5 * units);
    }
    const double order =
        7.0 * DataSettings{config}.patches;  // with the keys and space to sort them
    return sizeof(float) * (slabs + batch + order + normalizations + fitted * (fitted + pixels));
  }

 private:
  static void adjust(Schema& settings) {
    setting_in(settings, "train.batch_size").lowest = 2;  // for batch norm
    setting_in(settings, "stages").schema_for = schema_for;
  }

  /// Configurations point to their schemas, so these are kept for good.
  static const Schema& schema_for(const std::string& text) {
    const auto& type = *static_cast<const Evsnet*>(instance<Evsnet>());
    const std::string names = fmt::to_string(fmt::join(evsnet::stage_names(text), ","));
    if (names == evsnet::kThesisStages) return type.schema;
    static std::mutex mutex;
    static std::map<std::string, Schema> schemas;
    const std::scoped_lock lock(mutex);
    const auto [entry, is_new] = schemas.try_emplace(names);
    if (is_new) {
      Schema own;
      static_cast<void>(Settings{&own, names});
      adjust(entry->second = type.with_common_settings(own));
    }
    return entry->second;
  }
};

template const ModelType* instance<Evsnet>();

}  // namespace evs::models
