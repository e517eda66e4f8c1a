#include "host/models/evsnet/evsnet.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/config/thesis_name.h"
#include "host/models/evsnet/network.h"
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
      unnamed_at_default(flag_setting(
          "train.dependent_launch", false,
          "in `fp16` on sm_90 or later, whether each kernel starts while the one before "
          "it is ending; it changes the speed, and never the result")),
  };
}

Schema schema() {
  Schema own{
      real_setting("input_noise", 0.1, 0, 1000, "standard deviation of the noise on each pixel")};
  for (const Schema& part : {stage_settings("retina", 100, {"sigmoid", "leaky_relu"}, 4),
                             stage_settings("v1", 256, {"leaky_relu", "sigmoid"}, 0.5),
                             step_settings(/*fewest_in_batch=*/2), objective_settings()}) {
    own.insert(own.end(), part.begin(), part.end());
  }
  return with_common_settings("evsnet", own);
}

void check(const Config& config) {
  check_batches(config);
  require_patches(config);
}

std::string shape(const Config& config) {
  std::string text;
  for (const char* key : {"retina.units", "v1.units", "train.batch_size", "train.precision",
                          "train.stage_product", "train.dependent_launch"}) {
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
