#pragma once

#include <span>
#include <vector>

#include "host/models/evsnet/layout.h"

namespace evs::evsnet {

/// The value of `of(model)` for each model of a cohort.
template <class Models, class Function>
auto for_each_model(const Models& models, const Function& of) {
  std::vector<decltype(of(models[0]))> values;
  values.reserve(models.size());
  for (const auto& model : models) values.push_back(of(model));
  return values;
}

/// What may differ between the models of a cohort, but for Adam's settings.
struct ModelSettings {
  uint64_t seed = 0;
  float input_noise = 0;
  float error_weight = 1;  ///< the weight in the loss of one pixel's mean squared error
  float loss_scale = 1;    ///< a power of two, by which FP16 gradients are multiplied
  std::vector<StageSettings> stages;
};

ModelSettings model_settings(const Config& config);
StageProduct stage_product(const Config& config);

/// Owns the weights, and the room for a forward pass, which training and encoding share.
struct Network : Autoencoder {
  Network(Backend& device, Layout tensors, std::span<const ModelSettings> settings, int rows,
          int least_totals = 0);

  [[nodiscard]] Tensors weights(int member) const;
  void load(int member, const Tensors& weights) const;

  Backend& backend;
  Arena arena;
  Layout layout;
  Matrix parameters;
  Matrix statistics;
  /// A row for each stage's cost, one for the error and one for the penalty, so that one copy
  /// fetches them all.
  Totals totals;
};

}  // namespace evs::evsnet
