#include "host/models/evsnet/evsnet.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/models/evsnet/network.h"
#include "host/models/evsnet/thesis_name.h"
#include "host/models/steps.h"

namespace evs::evsnet {
namespace {

Schema stage_settings(const std::string& stage, int units, std::vector<std::string> activations,
                      double noise) {
  return {
      whole_setting(stage + ".units", units, 1, 8192, "the layer's width"),
      choice_setting(stage + ".activation", std::move(activations), "the layer's nonlinearity"),
      real_setting(stage + ".noise", noise, 0, 1000,
                   "standard deviation of the noise before the activation"),
      real_setting(stage + ".metabolic_weight", 2, 0, 1e6, "weight of the layer's metabolic cost"),
      real_setting(stage + ".slope", 0.01, 0, 1, "of the leaky ReLU below zero"),
      real_setting(stage + ".beta", 2, 0, 1e6,
                   "cost of a negative output, relative to a positive one"),
      flag_setting(stage + ".learn_gain", true, "whether batch norm's gain learns, or stays 1"),
  };
}

Schema objective_settings() {
  return {
      real_setting("loss.l2", 1e-4, 0, 1e6, "weight of the squared weights"),
      real_setting("loss.l1", 0, 0, 1e6, "weight of the absolute weights"),
      choice_setting("loss.over_pixels", {"sum", "mean"}, "how the squared error combines pixels"),
      choice_setting("loss.over_units", {"mean", "sum"}, "how a metabolic cost combines units"),
      choice_setting("loss.over_weights", {"sum", "mean"}, "how the penalties combine weights"),
      choice_setting("train.precision", {"auto", "fp32", "tf32", "fp16", "bf16"},
                     "how training rounds the factors of its products. `tf32` and `fp16` need a "
                     "GPU, and `bf16` a CPU with AVX-512 BF16. `fp16` runs the fused kernels. "
                     "`auto` is `tf32` on a GPU of sm_80 or later, and `fp32` elsewhere"),
      choice_setting("train.stage_product", {"auto", "fused", "cublas"},
                     "on a GPU in `fp32` or `tf32`, whether a stage's second linear map runs in "
                     "the kernel of its batch norm or in cuBLAS; `auto` decides by size"),
      added(flag_setting(
                "train.dependent_launch", false,
                "in `fp16` on sm_90 or later, whether each kernel starts while the one before "
                "it is ending; it changes the speed, and never the result"),
            false),
  };
}

/// What lets 60 epochs at a high rate end about where the thesis's 1,000 do.
Schema short_schedule_settings() {
  return {
      added(real_setting("train.encoder_rate", 2, 0, 1000,
                         "the learning rate of the stages' weight matrices, as a multiple of "
                         "train.learning_rate; it is 1 under a "
                         "`constant` schedule unless you give it"),
            1.0),
      added(real_setting("train.decoder_rate", 0.3, 0, 1000, "the same for the decoder's weights"),
            1.0),
      added(flag_setting("train.split_units", true,
                         "whether units that fall silent are replaced by copies of busy ones, in "
                         "the first four fifths of a `linear_decay` schedule"),
            false),
      added(
          real_setting(
              "train.reference_contrast", 0.18, 0, 1000,
              "the patches' contrast at which the input noise and the costs hold as they are set. "
              "At another they are rescaled to match. 0 turns that off, as does a `constant` "
              "schedule, a data.scale or another data.normalization unless you give it"),
          0.0),
  };
}

Schema schema() {
  Schema own{
      real_setting("input_noise", 0.1, 0, 1000, "standard deviation of the noise on each pixel")};
  for (const Schema& part :
       {stage_settings("retina", 100, {"sigmoid", "leaky_relu"}, 4),
        stage_settings("v1", 256, {"leaky_relu", "sigmoid"}, 0.5),
        step_settings(/*fewest_in_batch=*/2), objective_settings(), short_schedule_settings()}) {
    own.insert(own.end(), part.begin(), part.end());
  }
  return with_common_settings("evsnet", own);
}

void check(const Config& config) {
  check_batches(config);
  require_patches(config);
}

/// A constant rate is the thesis's procedure, and a user who rescales the patches means it.
void settle(Config& config) {
  const auto switch_off = [&](const char* key) {
    const Setting& setting = config.setting(key);
    if (config.origin(key) == Origin::kDefault) config.set(key, setting.former.value_or(0.0));
  };
  const bool usual_patches =
      config.number("data.scale") == 1 &&
      (config.text("data.normalization") == "max" || config.text("data.source") == "patches");
  if (has_constant_rate(config)) {
    switch_off("train.decoder_rate");
    switch_off("train.encoder_rate");
    switch_off("train.passes");
  }
  if (has_constant_rate(config) || !usual_patches) switch_off("train.reference_contrast");
}

IdleSettings idle_settings(const Config& config) {
  IdleSettings idle;
  for (const std::string stage : {"retina", "v1"}) {
    if (config.text(stage + ".activation") != "sigmoid") continue;
    for (const char* key : {".slope", ".beta"}) idle[stage + key] = "a sigmoid is never negative";
  }
  if (has_constant_rate(config))
    idle["train.split_units"] = "units are split only under train.schedule=linear_decay";
  return idle;
}

std::string shape(const Config& config) {
  std::string text;
  for (const char* key : {"retina.units", "v1.units", "train.batch_size", "train.precision",
                          "train.stage_product", "train.dependent_launch", "train.split_units"}) {
    text += config.canonical(key);
  }
  return text;
}

double memory(const Config& config) {
  const Layout layout(config);
  const double pixels = layout.pixels;
  const double retina = layout.stages.front().units;
  double units = 0;
  for (const StageLayout& stage : layout.stages) units += stage.units;
  const double rows = config.number("train.batch_size");
  double slabs = 4.0 * layout.parameters.size();  // with gradients and Adam's two moments
  double batch = rows * (3 * pixels + 6 * units);
  if (config.text("train.precision") == "fp16") {
    slabs += 0.6 * layout.parameters.size();  // the padded copy in FP16
    batch += (rows + 64) * (1.1 * pixels + 4.5 * units);
  }
  const double order = 7 * config.number("data.patches");  // with the keys and space to sort them
  return sizeof(float) * (slabs + batch + order + retina * (retina + pixels));
}

}  // namespace

ModelType model_type() {
  return {
      .name = "evsnet",
      .schema = schema(),
      .metrics = {"loss", "reconstruction", "retina_cost", "v1_cost", "penalty", "validation_loss",
                  "validation_reconstruction"},
      .layers = {{"retina", "Retina",
                  "the columns of a linear decoder fitted to the layer's responses", "retina"},
                 {"v1", "V1", "the columns of the network's own linear decoder", "v1"},
                 {"reconstruction", "Reconstruction"}},
      .check = check,
      .settle = settle,
      .idle_settings = idle_settings,
      .extendable = has_constant_rate,
      .label = thesis_name,
      .shape = shape,
      .memory = memory,
      .widest = [](const Config& config) { return Layout(config).widest(); },
      .make_cohort = make_cohort,
      .make_encoder = [](Backend& backend, const Config& config, const Tensors& weights,
                         const Source* /*none*/) { return make_encoder(backend, config, weights); },
  };
}

}  // namespace evs::evsnet
