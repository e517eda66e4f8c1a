#pragma once

#include "host/engine/train_settings.h"
#include "host/models/evsnet/stage_options.h"
#include "host/models/precision.h"

namespace evs::evsnet {

enum class SumOrMean : uint8_t { kSum, kMean };
enum class MeanOrSum : uint8_t { kMean, kSum };

struct Settings : Section {
  std::string default_stages = kThesisStages;  ///< those of the schema that is being made
  std::string names =
      text("stages", default_stages, Role::kShape,
           "the names of one to six stages, in order. Each has its own settings under its name. In "
           "a grid on the command line, join one network's names with +",
           added(kThesisStages));
  double input_noise = real("input_noise", 0.1, kNoise, Role::kPerMember,
                            "standard deviation of the noise on each pixel");
  std::vector<StageOptions> stages = bind_stages(*this, names);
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
