#include "host/models/evsnet/network.h"

namespace evs::evsnet {
namespace {

StageSettings stage_settings(const Config& config, const std::string& stage) {
  const bool sigmoid = config.text(stage + ".activation") == "sigmoid";
  const float units = config.text("loss.over_units") == "mean" ? config.real(stage + ".units") : 1;
  return {.activation = sigmoid ? Activation::kSigmoid : Activation::kLeakyRelu,
          .learn_gain = config.flag(stage + ".learn_gain"),
          .noise = config.real(stage + ".noise"),
          .slope = config.real(stage + ".slope"),
          .beta = config.real(stage + ".beta"),
          .cost_weight = config.real(stage + ".metabolic_weight") / units};
}

/// Makes the gradient at the decoder's output about 32 times the error, whatever the batch and the
/// loss's settings, or less where a metabolic cost's gradient is the larger. Typical gradients are
/// then a hundred times or more from either end of FP16's range.
float loss_scale(const ModelSettings& model, int batch_size) {
  float weight = model.error_weight;
  for (const StageSettings& stage : model.stages)
    weight = std::max(weight, stage.cost_weight * std::max(stage.beta, 1.0F));
  return std::exp2(std::round(std::log2(16 * static_cast<float>(batch_size) / weight)));
}

}  // namespace

ModelSettings model_settings(const Config& config) {
  const float size = config.real("data.patch_size");
  ModelSettings settings{config.seed("seed"), config.real("input_noise"),
                         config.text("loss.over_pixels") == "mean" ? 1 / (size * size) : 1};
  for (const StageLayout& stage : Layout(config).stages)
    settings.stages.push_back(stage_settings(config, stage.name));
  settings.loss_scale = loss_scale(settings, config.integer("train.batch_size"));
  return settings;
}

StageProduct stage_product(const Config& config) {
  const std::string& name = config.text("train.stage_product");
  if (name == "auto") return StageProduct::kAuto;
  return name == "fused" ? StageProduct::kFused : StageProduct::kLibrary;
}

Network::Network(Backend& device, Layout tensors, std::span<const ModelSettings> settings, int rows,
                 int least_totals)
    : backend(device),
      arena(device, static_cast<int>(settings.size())),
      layout(std::move(tensors)),
      parameters(arena.matrix(1, layout.parameters.size())),
      statistics(arena.matrix(1, layout.statistics.size())),
      totals(arena.matrix<double>(
          static_cast<int>(layout.stages.size()) + 2,
          std::max({least_totals, layout.widest(), ceil_div(parameters.cols, Adam::kChunk)}))) {
  input = arena.matrix(rows, layout.pixels);
  for (const StageLayout& slots : layout.stages) {
    const auto index = static_cast<int>(stages.size());
    const auto own = [&](const ModelSettings& model) { return model.stages[index]; };
    stages.push_back({.stacked_weights = slots.stacked.in(parameters),
                      .residual_weights = slots.residual.in(parameters),
                      .bias = slots.bias.in(parameters),
                      .gain = slots.gain.in(parameters),
                      .shift = slots.shift.in(parameters),
                      .running_mean = slots.running_mean.in(statistics),
                      .running_variance = slots.running_variance.in(statistics),
                      .settings = arena.copy_of(for_each_model(settings, own)),
                      .training_noise = slots.training_noise,
                      .validation_noise = slots.validation_noise,
                      .cost = totals.row_range(index, 1),
                      .stacked = arena.matrix(rows, slots.stacked.rows),
                      .output = arena.matrix(rows, slots.units),
                      .inverse_deviation = arena.matrix(1, slots.units)});
  }
  decoder = layout.decoder.in(parameters);
  decoder_bias = layout.decoder_bias.in(parameters);
  estimate = arena.matrix(rows, layout.pixels);
}

Tensors Network::weights(int member) const {
  Tensors tensors;
  layout.parameters.fetch(backend, parameters.member(member), tensors);
  layout.statistics.fetch(backend, statistics.member(member), tensors);
  return tensors;
}

void Network::load(int member, const Tensors& weights) const {
  layout.parameters.put(backend, parameters.member(member), weights);
  layout.statistics.put(backend, statistics.member(member), weights);
}

}  // namespace evs::evsnet
