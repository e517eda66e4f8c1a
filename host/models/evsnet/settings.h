#pragma once

#include "host/engine/train_settings.h"
#include "host/models/precision.h"
#include "kernels/ops.h"

namespace evs::evsnet {

constexpr Range kNoise{0, 1000};
constexpr Range kCost{0, 1e6};

/// What tells one stage from another before any setting does.
struct StageKind {
  std::string name;
  const char* title;
  int units;
  Activation activation;
  double noise;
  Site training_noise;
  Site validation_noise;
};

struct StageOptions : Section {
  StageKind kind;
  int units = whole(kind.name + ".units", kind.units, {1, 8192}, Role::kShape, "the layer's width");
  Activation activation = chosen_activation();
  double noise = real(kind.name + ".noise", kind.noise, kNoise, Role::kPerMember,
                      "standard deviation of the noise before the activation");
  double metabolic_weight = real(kind.name + ".metabolic_weight", 2, kCost, Role::kPerMember,
                                 "weight of the layer's metabolic cost");
  double slope =
      real(kind.name + ".slope", 0.01, {0, 1}, Role::kPerMember, "of the leaky ReLU below zero");
  double beta = real(kind.name + ".beta", 2, kCost, Role::kPerMember,
                     "cost of a negative output, relative to a positive one");
  bool learn_gain = flag(kind.name + ".learn_gain", true, Role::kPerMember,
                         "whether batch norm's gain learns, or stays 1");

 private:
  Activation chosen_activation() {
    const bool usually = kind.activation == Activation::kSigmoid;
    const bool other =
        choice<bool>(kind.name + ".activation",
                     {usually ? "sigmoid" : "leaky_relu", usually ? "leaky_relu" : "sigmoid"},
                     Role::kPerMember, "the layer's nonlinearity");
    return usually != other ? Activation::kSigmoid : Activation::kLeakyRelu;
  }
};

inline std::vector<StageOptions> bind_stages(const Section& from) {
  return {
      {from,
       {"retina", "Retina", 100, Activation::kSigmoid, 4, Site::kRetina, Site::kValidationRetina}},
      {from, {"v1", "V1", 256, Activation::kLeakyRelu, 0.5, Site::kV1, Site::kValidationV1}}};
}

enum class SumOrMean : uint8_t { kSum, kMean };
enum class MeanOrSum : uint8_t { kMean, kSum };

struct Settings : Section {
  double input_noise = real("input_noise", 0.1, kNoise, Role::kPerMember,
                            "standard deviation of the noise on each pixel");
  std::vector<StageOptions> stages = bind_stages(*this);
  StepSettings step{*this};
  double l2 = real("loss.l2", 1e-4, kCost, Role::kPerMember, "weight of the squared weights");
  double l1 = real("loss.l1", 0, kCost, Role::kPerMember, "weight of the absolute weights");
  SumOrMean over_pixels = choice<SumOrMean>("loss.over_pixels", {"sum", "mean"}, Role::kPerMember,
                                            "how the squared error combines pixels");
  MeanOrSum over_units = choice<MeanOrSum>("loss.over_units", {"mean", "sum"}, Role::kPerMember,
                                           "how a metabolic cost combines units");
  SumOrMean over_weights = choice<SumOrMean>("loss.over_weights", {"sum", "mean"}, Role::kPerMember,
                                             "how the penalties combine weights");
  PrecisionSetting precision{*this};
  StageProduct stage_product = choice<StageProduct>(
      "train.stage_product", {"auto", "fused", "cublas"}, Role::kMethod,
      "on a GPU in `fp32` or `tf32`, whether a stage's second linear map runs in "
      "the kernel of its batch norm or in cuBLAS; `auto` decides by size");
  bool dependent_launch =
      flag("train.dependent_launch", false, Role::kMethod,
           "in `fp16` on sm_90 or later, whether each kernel starts while the one before "
           "it is ending; it changes the speed, and never the result",
           added(false));

  // These let 60 epochs at a high rate end about where the thesis's 1,000 do.
  double encoder_rate =
      real("train.encoder_rate", 2, {0, 1000}, Role::kPerMember,
           "the learning rate of the stages' weight matrices, as a multiple of "
           "train.learning_rate; it is 1 under a `constant` schedule unless you give it",
           added(1.0));
  double decoder_rate = real("train.decoder_rate", 0.3, {0, 1000}, Role::kPerMember,
                             "the same for the decoder's weights", added(1.0));
  bool split_units = flag("train.split_units", true, Role::kShape,
                          "whether units that fall silent are replaced by copies of busy ones, in "
                          "the first four fifths of a `linear_decay` schedule",
                          added(false));
  double reference_contrast =
      real("train.reference_contrast", 0.18, {0, 1000}, Role::kPerMember,
           "the patches' contrast at which the input noise and the costs hold as they are set. "
           "At another they are rescaled to match. 0 turns that off, as does a `constant` "
           "schedule, a data.scale or another data.normalization unless you give it",
           added(0.0));
};

}  // namespace evs::evsnet
