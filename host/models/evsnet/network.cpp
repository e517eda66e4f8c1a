#include "host/models/evsnet/network.h"

namespace evs::evsnet {
namespace {

StageSettings stage_settings(const Config& config, const std::string& stage) {
  const bool sigmoid = config.text(stage + ".activation") == "sigmoid";
  return {.activation = sigmoid ? Activation::kSigmoid : Activation::kLeakyRelu,
          .learn_gain = config.flag(stage + ".learn_gain"),
          .noise = config.real(stage + ".noise"),
          .slope = config.real(stage + ".slope"),
          .beta = config.real(stage + ".beta"),
          .cost_weight = cost_weight(config, stage)};
}

StageProduct stage_product(const Config& config) {
  const std::string& name = config.text("train.stage_product");
  if (name == "auto") return StageProduct::kAuto;
  return name == "fused" ? StageProduct::kFused : StageProduct::kLibrary;
}

}  // namespace

float cost_weight(const Config& config, const std::string& stage) {
  const float units = config.text("loss.over_units") == "mean" ? config.real(stage + ".units") : 1;
  return config.real(stage + ".metabolic_weight") / units;
}

Stage::Stage(Arena& arena, StageLayout stage_layout, std::span<const Config> configs, int rows)
    : layout(std::move(stage_layout)),
      settings(arena.copy_of(for_each_model(
          configs, [&](const Config& config) { return stage_settings(config, layout.name); }))),
      stacked(arena.matrix(rows, layout.stacked.rows)),
      output(arena.matrix(rows, layout.units)),
      inverse_deviation(arena.matrix(1, layout.units)),
      cost(arena.totals(layout.units)) {}

Network::Network(Backend& device, std::span<const Config> configs, int rows)
    : backend(device),
      arena(device, static_cast<int>(configs.size())),
      layout(configs[0]),
      parameters(arena.matrix(1, layout.parameters.size())),
      statistics(arena.matrix(1, layout.statistics.size())),
      input(arena.matrix(rows, layout.pixels)),
      retina(arena, layout.retina, configs, rows),
      v1(arena, layout.v1, configs, rows),
      estimate(arena.matrix(rows, layout.pixels)),
      product(stage_product(configs[0])) {}

void Network::forward(Program& program, const Stage& stage, const Matrix& from, const Pass& pass,
                      const Noise& noise) const {
  const StageLayout& slots = stage.layout;
  const Matrix stacked = stage.stacked.row_range(0, pass.rows);
  program.emplace_back(Matmul{.c = stacked,
                              .a = from.row_range(0, pass.rows),
                              .b = slots.stacked.in(parameters),
                              .transpose_b = true});
  program.emplace_back(
      BiasRelu{.values = stage.hidden(stacked), .bias = slots.bias.in(parameters)});
  program.emplace_back(StageForward{.output = stage.output.row_range(0, pass.rows),
                                    .sum = stage.sum(stacked),
                                    .inverse_deviation = stage.inverse_deviation,
                                    .cost = stage.cost,
                                    .running_mean = slots.running_mean.in(statistics),
                                    .running_variance = slots.running_variance.in(statistics),
                                    .hidden = stage.hidden(stacked),
                                    .residual = slots.residual.in(parameters),
                                    .gain = slots.gain.in(parameters),
                                    .shift = slots.shift.in(parameters),
                                    .settings = stage.settings,
                                    .noise = noise,
                                    .training = pass.training,
                                    .product = product});
}

void Network::forward_retina(Program& program, const Pass& pass) const {
  forward(program, retina, input, pass, pass.retina_noise);
}

void Network::forward_v1(Program& program, const Pass& pass) const {
  forward(program, v1, retina.output, pass, pass.v1_noise);
}

void Network::decode(Program& program, const Pass& pass) const {
  program.emplace_back(Matmul{.c = estimate.row_range(0, pass.rows),
                              .a = v1.output.row_range(0, pass.rows),
                              .b = layout.decoder.in(parameters),
                              .transpose_b = true});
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
