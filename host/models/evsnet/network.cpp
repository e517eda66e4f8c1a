#include "host/models/evsnet/network.h"

#include "host/base/matrix.h"

namespace evs::evsnet {
namespace {

/// Makes the gradient at the decoder's output about 32 times the error, whatever the batch and the
/// loss's settings, or less where a metabolic cost's gradient is the larger. Typical gradients are
/// then a hundred times or more from either end of FP16's range.
float loss_scale(const MemberSettings& model, int batch_size) {
  float weight = model.error_weight;
  for (const StageSettings& stage : model.stages)
    weight = std::max(weight, stage.cost_weight * std::max(stage.beta, 1.0F));
  return std::exp2(std::round(std::log2(16 * static_cast<float>(batch_size) / weight)));
}

}  // namespace

MemberSettings member_settings(const Settings& settings, int pixels) {
  const auto single = [](double value) { return static_cast<float>(value); };
  MemberSettings member{single(settings.input_noise),
                        settings.over_pixels == SumOrMean::kMean ? 1 / single(pixels) : 1};
  for (const StageOptions& stage : settings.stages) {
    const float units = settings.over_units == MeanOrSum::kMean ? single(stage.units) : 1;
    const StageSettings shape = stage.activation();
    member.stages.push_back({.activation = shape.activation,
                             .learn_gain = stage.learn_gain,
                             .noise = single(stage.noise),
                             .slope = shape.slope,
                             .beta = single(stage.beta),
                             .cost_weight = single(stage.metabolic_weight) / units});
  }
  member.loss_scale = loss_scale(member, settings.step.batch_size);
  return member;
}

template <class Of>
const auto* Network::for_members(const Of& of) {
  std::vector<std::decay_t<std::invoke_result_t<Of, const MemberSettings&>>> values;
  values.reserve(members.size());
  for (const MemberSettings& member : members) values.push_back(std::invoke(of, member));
  return w.arena.copy_of(values);
}

Network::Network(Workspace& workspace, Layout tensors, std::vector<MemberSettings> settings,
                 bool for_fusing)
    : w(workspace), layout(std::move(tensors)), members(std::move(settings)) {
  const Matrix& parameters = w.weights.parameters;
  std::vector<std::string> terms{"reconstruction", "penalty"};
  for (const StageLayout& stage : layout.stages) terms.push_back(stage.name + "_cost");
  const int if_fused =
      for_fusing ? columns_of_fused_totals(static_cast<int>(layout.stages.size()), w.rows()) : 0;
  const Totals totals = w.totals(
      terms, std::max({if_fused, layout.widest(), ceil_div(parameters.cols, Adam::kChunk)}));
  input = w.noisy_input(w.per_member([this](int i) { return members[i].input_noise; }));
  for (const StageLayout& slots : layout.stages) {
    const auto index = static_cast<int>(stages.size());
    stages.push_back({.stacked_weights = slots.stacked.in(parameters),
                      .residual_weights = slots.residual.in(parameters),
                      .bias = slots.bias.in(parameters),
                      .gain = slots.gain.in(parameters),
                      .shift = slots.shift.in(parameters),
                      .running_mean = slots.running_mean.in(w.weights.state),
                      .running_variance = slots.running_variance.in(w.weights.state),
                      .settings = for_members(
                          [&](const MemberSettings& member) { return member.stages[index]; }),
                      .training_noise = noise_sites_at(index).training,
                      .validation_noise = noise_sites_at(index).validation,
                      .cost = totals.row_range(2 + index, 1),
                      .stacked = w.batch(slots.stacked.rows),
                      .output = w.batch(slots.units),
                      .inverse_deviation = w.matrix(1, slots.units)});
    if (slots.is_normalized()) stages.back().normalization = normalization_of(index);
  }
  decoder = layout.decoder.in(parameters);
  decoder_bias = layout.decoder_bias.in(parameters);
  estimate = w.batch(layout.pixels);
  step = w.step;
  seeds = w.seeds;
  if (w.trains()) add_training(totals);
}

DivisiveNormalization Network::normalization_of(int stage) {
  const StageLayout& slots = layout.stages[stage];
  const int units = slots.units;
  const auto passing = [&](const MemberSettings& member) {
    return StageSettings{.activation = Activation::kLeakyRelu,
                         .learn_gain = member.stages[stage].learn_gain,
                         .slope = 1};
  };
  return {
      .roots = slots.roots.in(w.weights.parameters),
      .learned = slots.normalization == Division::kLearned,
      .passing = for_members(passing),
      .zeros = w.matrix(1, units),
      .ones = w.ones(1, units),
      .unit_variance = w.constant(to_array(Eigen::MatrixXd::Constant(1, units, 1 - kNormEpsilon))),
      .offset = w.named_row(slots.offset_name(), units),
      .weights = w.matrix(units, units),
      .drive = w.batch(units),
      .positive = w.batch(units),
      .squares = w.batch(units),
      .pool = w.batch(units),
      .divided = w.batch(units),
      .d_pool = w.trains() ? w.batch(units) : Matrix{},
      .d_drive = w.trains() ? w.batch(units) : Matrix{},
      .unused = w.matrix(3, units),
      .unused_cost = w.arena.totals(units)};
}

void Network::add_training(const Totals& totals) {
  training_patches = w.feed.training;
  validation_patches = w.feed.validation;
  order = w.order;
  clean = w.input;
  input_noise = for_members(&MemberSettings::input_noise);
  error_weights = for_members(&MemberSettings::error_weight);
  loss_scales = for_members(&MemberSettings::loss_scale);
  error = totals.row_range(0, 1);
  adam = w.adam();
  adam.penalty = totals.row_range(1, 1);
  adam.penalized = layout.penalized;
  adam.decoder_from = layout.decoder.offset;
  for (Stage& stage : stages) {
    stage.d_stacked = w.like(stage.stacked);
    stage.d_output = w.like(stage.output);
  }
}

void Network::weigh(Averages& terms, int member) const {
  double loss = terms["reconstruction"] *= members[member].error_weight;
  for (size_t i = 0; i < stages.size(); ++i)
    loss += terms[layout.stages[i].name + "_cost"] *= members[member].stages[i].cost_weight;
  terms["loss"] = loss + (terms["penalty"] *= batch_size());  // Adam adds it once a step
}

std::future<std::vector<Averages>> Network::collect(int patches) const {
  return std::async(std::launch::deferred, [this, sums = w.collect(patches)]() mutable {
    std::vector<Averages> all = sums.get();
    for (int member = 0; member < models(); ++member) weigh(all[member], member);
    return all;
  });
}

Validation Network::validation() const {
  const int patches = validation_patches.rows;
  const int rest = patches % batch_size();
  return {validation_step(*this, batch_size()), patches / batch_size(),
          rest > 0 ? validation_step(*this, rest) : Program{}, patches};
}

}  // namespace evs::evsnet
