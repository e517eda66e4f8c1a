#pragma once

#include <span>
#include <vector>

#include "host/models/evsnet/layout.h"

namespace evs::evsnet {

/// The value of `of(config)` for each model of a cohort.
template <class Function>
auto for_each_model(std::span<const Config> configs, const Function& of) {
  std::vector<decltype(of(configs[0]))> values;
  values.reserve(configs.size());
  for (const Config& config : configs) values.push_back(of(config));
  return values;
}

/// The weight in the loss of one unit's mean metabolic cost.
float cost_weight(const Config& config, const std::string& stage);

/// How a batch goes through the network.
struct Pass {
  int rows = 0;
  bool training = false;  ///< batch statistics, not running ones
  Noise retina_noise;
  Noise v1_noise;
};

/// One stage's activations for a batch.
struct Stage {
  Stage(Arena& arena, StageLayout stage_layout, std::span<const Config> configs, int rows);

  /// The two halves of `stacked`, or of its gradient.
  [[nodiscard]] Matrix hidden(const Matrix& both) const { return both.col_range(0, layout.units); }
  [[nodiscard]] Matrix sum(const Matrix& both) const {
    return both.col_range(layout.skip_start(), layout.units);
  }

  StageLayout layout;
  const StageSettings* settings;
  Matrix stacked;
  Matrix output;
  Matrix inverse_deviation;
  Totals cost;
};

/// The weights and the forward pass, which training and encoding share.
struct Network {
  Network(Backend& device, std::span<const Config> configs, int rows);

  /// Each appends its part of the pass: input, retina.output, v1.output, estimate.
  void forward_retina(Program& program, const Pass& pass) const;
  void forward_v1(Program& program, const Pass& pass) const;
  void decode(Program& program, const Pass& pass) const;

  [[nodiscard]] Tensors weights(int member) const;
  void load(int member, const Tensors& weights) const;

  Backend& backend;
  Arena arena;
  Layout layout;
  Matrix parameters;
  Matrix statistics;
  Matrix input;
  Stage retina;
  Stage v1;
  Matrix estimate;  ///< without the decoder's bias, which the loss adds
  StageProduct product;

 private:
  void forward(Program& program, const Stage& stage, const Matrix& from, const Pass& pass,
               const Noise& noise) const;
};

}  // namespace evs::evsnet
