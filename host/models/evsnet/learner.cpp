#include "host/models/evsnet/learner.h"

#include <ranges>

#include "host/base/matrix.h"
#include "host/models/evsnet/kernel_check.h"
#include "host/models/evsnet/linear_decoder.h"
#include "host/models/evsnet/splitting.h"

namespace evs::evsnet {
namespace {

/// The error grows with the square of the patches' contrast. The costs are made to grow alike, and
/// the input noise in proportion, so that a dull set of scenes strikes the same balance as any
/// other. Colours and frames add to the error, and let noise be averaged out, as more contrast
/// would.
std::vector<Settings> matched_to_contrast(const Members& members) {
  std::vector<Settings> all = bind_each<Settings>(members.configs);
  const int planes = input_shape(members.configs[0]).planes();
  for (Settings& s : all) {
    if (s.reference_contrast == 0 || !(members.contrast > 0)) continue;
    const double ratio = std::sqrt(planes) * members.contrast / s.reference_contrast;
    s.input_noise = std::min(s.input_noise * ratio, kNoise.highest);
    const auto rescale = [&](double& cost) {
      cost = std::min(cost * (ratio * ratio), kCost.highest);
    };
    for (StageOptions& stage : s.stages) rescale(stage.metabolic_weight);
    rescale(s.l2);
    rescale(s.l1);
  }
  return all;
}

std::vector<MemberSettings> for_kernels(const std::vector<Settings>& members, int pixels) {
  std::vector<MemberSettings> all;
  all.reserve(members.size());
  for (const Settings& member : members) all.push_back(member_settings(member, pixels));
  return all;
}

class EvsnetLearner final : public Learner {
 public:
  EvsnetLearner(Workspace& w, const Members& members)
      : Learner(w),
        members_(matched_to_contrast(members)),
        epochs_(EpochSettings{members.configs[0]}.epochs),
        precision_(w.trains() ? precision_on(w.backend, members.configs[0]).precision
                              : Precision::kFp32),
        net_(w, Layout(members.configs[0]), for_kernels(members_, w.input.cols),
             precision_ == Precision::kFp16) {
    net_.product = members_[0].stage_product;
    if (precision_ == Precision::kFp16) fuse();
  }

  Program respond(Layers& layers) override {
    for (size_t i = 0; i < net_.stages.size(); ++i) {
      const Stage& stage = net_.stages[i];
      layers[net_.layout.stages[i].name] = stage.output;
      layers[drive_of(net_.layout.stages[i].name)] =
          stage.normalization ? stage.normalization->divided : stage.sum(stage.stacked);
    }
    layers["reconstruction"] = net_.estimate;
    Program program =
        encode(net_, w_.trains() ? Pass::kTraining : encoding_, w_.rows(), net_.stages.size());
    return program += {decode(net_, w_.rows())};
  }

  Program measure() override { return {squared_error(net_, w_.rows())}; }
  Program learn() override { return update(net_); }
  void conclude(Averages& metrics, int member, const Tensors& /*weights*/) const override {
    net_.weigh(metrics, member);
  }

  [[nodiscard]] std::vector<LayerFields> fields(const Tensors& weights) const override {
    return {{net_.layout.stages.back().name,
             to_array(to_matrix(weights.at("decoder.weight")).transpose())}};
  }

  /// An earlier stage has no decoder of its own, so one is fitted to its responses.
  void add_measured_fields(std::vector<std::vector<LayerFields>>& fields) override {
    // More patches would add nothing but rounding error to the single-precision sums.
    constexpr int kMostPatches = 250'000;
    constexpr double kRidge = 1e-4;
    for (size_t stage = net_.stages.size() - 1; stage-- > 0;) {
      LinearDecoderFit fit(w_.backend, net_.stages[stage].output, net_.clean);
      Program step = response_step(net_, stage + 1);
      w_.set_step(0);
      GraphLoop loop(w_.backend, step += fit.accumulate());
      loop.run(std::min(w_.batches(), kMostPatches / w_.rows()));
      w_.clear_totals();  // or the stages' costs would count towards the next epoch
      for (int member = 0; Array& decoder : fit.solve(kRidge)) {
        auto& own = fields[member++];
        own.insert(own.begin(), {net_.layout.stages[stage].name, std::move(decoder)});
      }
    }
  }

  Program prepare(int epoch) override {
    if (splits_before(members_[0], epoch, epochs_) && split_units(net_, epoch)) weights_replaced();
    return {};
  }

  [[nodiscard]] AdamSettings adam_settings(int member) const override {
    const Settings& s = members_[member];
    const double weights = s.over_weights == SumOrMean::kMean ? net_.layout.weight_count() : 1;
    return {.l2 = static_cast<float>(s.l2 / weights),
            .l1 = static_cast<float>(s.l1 / weights),
            .encoder_share = static_cast<float>(s.encoder_rate),
            .decoder_share = static_cast<float>(s.decoder_rate)};
  }

  [[nodiscard]] Precision precision() const override {
    return fused_ ? Precision::kTf32 : precision_;
  }

  std::optional<Validation> own_validation() override {
    if (!fused_) return net_.validation();
    return Validation{.rest = {fused_->validation()}, .samples = net_.validation_patches.rows};
  }

  /// It stops at the layer that is asked for.
  std::optional<Program> own_encoding(const std::string& layer, int rows) override {
    const auto& stages = net_.layout.stages;
    const std::string name = without_drive(layer);
    const size_t before = std::ranges::find(stages, name, &StageLayout::name) - stages.begin();
    Program program = encode(net_, encoding_, rows, std::min(before + 1, stages.size()));
    if (layer == drive_of(name) && !net_.stages[before].normalization) {
      const Stage& stage = net_.stages[before];
      const Matrix normalized = stage.sum(stage.stacked).row_range(0, rows);
      return program += {multiply_add(normalized, normalized, stage.gain, stage.shift)};
    }
    if (before < stages.size()) return program;
    const Matrix estimate = net_.estimate.row_range(0, rows);
    return program += {decode(net_, rows), add(estimate, estimate, net_.decoder_bias)};
  }

  [[nodiscard]] Program fused_step() const override {
    return fused_ ? fused_->training_step() : Program{};
  }

  void weights_replaced() override {
    if (fused_) w_.backend.run(fused_->load_weights());
  }

  std::future<std::vector<std::string>> find_faults() override {
    return fused_ ? compare_losses(net_, *fused_, spare_statistics_) : Learner::find_faults();
  }

 private:
  void fuse() {
    FusionOptions fusion = w_.backend.fusion;
    fusion.dependent_launch = members_[0].dependent_launch;
    fused_ = w_.backend.fuse(net_, fusion);
    require_sound_kernels(net_, *fused_);
    spare_statistics_ = w_.like(w_.weights.state);
    weights_replaced();
  }

  std::vector<Settings> members_;
  int epochs_;
  Precision precision_;
  Network net_;
  Pass encoding_ = w_.encodes_with_noise() ? Pass::kValidation : Pass::kEncoding;
  std::unique_ptr<FusedAutoencoder> fused_;  ///< null unless it trains in FP16
  Matrix spare_statistics_;
};

}  // namespace

std::vector<NoiseSite> noise_sites(const Model& model) {
  const Settings s =
      matched_to_contrast({.configs = std::span(&model.config, 1), .contrast = model.contrast})[0];
  std::vector<NoiseSite> sites{{"", s.input_noise}};
  const Layout layout(model.config);
  for (const auto& [stage, slots] : std::views::zip(s.stages, layout.stages))
    sites.push_back(
        {stage.name, stage.noise, slots.offset_name(), stage.activation(), stage.units});
  return sites;
}

std::unique_ptr<Learner> make_learner(Workspace& workspace, const Members& members) {
  return std::make_unique<EvsnetLearner>(workspace, members);
}

}  // namespace evs::evsnet
