#pragma once

// The stages that a run lists, and the settings that each of them has under its name.

#include "host/config/section.h"
#include "kernels/ops.h"

namespace evs::evsnet {

constexpr Range kNoise{0, 1000};
constexpr Range kCost{0, 1e6};
constexpr const char* kThesisStages = "retina,v1";

/// Throws InputError unless the text lists one to six different names that stages may have.
std::vector<std::string> stage_names(const std::string& text);

/// As a report names it: "Retina", "V2".
std::string stage_title(const std::string& name);

/// A stage's place in the network decides where its noise comes from.
struct NoiseSites {
  Site training;
  Site validation;
};
NoiseSites noise_sites_at(size_t place);

enum class Nonlinearity : uint8_t { kSigmoid, kLeakyRelu, kRelu, kSoftplus, kLinear };
enum class StageMap : uint8_t { kResidual, kLinear };
enum class Division : uint8_t { kNone, kLearned, kFixed };

/// A stage that is named "retina" has the defaults of the thesis's retina, and any other those of
/// its V1.
struct StageOptions : Section {
  std::string name;
  bool is_retina = name == "retina";
  int units =
      whole(name + ".units", is_retina ? 100 : 256, {1, 8192}, Role::kShape, "the layer's width");
  StageMap map = choice<StageMap>(
      name + ".map", {"residual", "linear"}, Role::kShape,
      "whether the stage has a hidden layer beside its linear map. With `linear`, each unit is the "
      "classic linear-nonlinear cell",
      added("residual"));
  Nonlinearity nonlinearity =
      choice(name + ".activation", {"sigmoid", "leaky_relu", "relu", "softplus", "linear"},
             is_retina ? Nonlinearity::kSigmoid : Nonlinearity::kLeakyRelu, Role::kPerMember,
             "the layer's nonlinearity");
  double noise = real(name + ".noise", is_retina ? 4 : 0.5, kNoise, Role::kPerMember,
                      "standard deviation of the noise before the activation");
  double metabolic_weight = real(name + ".metabolic_weight", 2, kCost, Role::kPerMember,
                                 "weight of the layer's metabolic cost");
  double slope =
      real(name + ".slope", 0.01, {0, 1}, Role::kPerMember, "of the leaky ReLU below zero");
  double beta = real(name + ".beta", 2, kCost, Role::kPerMember,
                     "cost of a negative output, relative to a positive one");
  bool learn_gain = flag(name + ".learn_gain", true, Role::kPerMember,
                         "whether batch norm's gain learns, or stays 1");
  Division normalization = choice<Division>(
      name + ".normalization", {"none", "learned", "fixed"}, Role::kShape,
      "divisive normalisation: whether each unit's positive drive is divided by the root of 1 plus "
      "a weighted sum of the stage's squared drives, and whether those weights learn",
      added("none"));
  double normalization_self =
      real(name + ".normalization_self", 0.1, {0, 1000}, Role::kPerMember,
           "a unit's extra weight in its own divisor, at the start of training", added(0.1));
  double normalization_pool = real(
      name + ".normalization_pool", 0.001, {0, 1000}, Role::kPerMember,
      "every unit's weight in every divisor, at the start of training. A weight of 0 never learns",
      added(0.001));

  /// The activation and its slope, as the kernels know them.
  [[nodiscard]] StageSettings activation() const;
};

std::vector<StageOptions> bind_stages(const Section& from, const std::string& names);

}  // namespace evs::evsnet
