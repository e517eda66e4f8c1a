#include "host/fit/loaded_model.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/data/patch_extractor.h"
#include "host/data/ready_patches.h"

namespace evs {
namespace {

/// The rows of a model's sample have been through its transform already.
bool are_from_sample(const Array& patches, const Array& sample) {
  const auto is_sampled = [&](int row) {
    for (int i = 0; i < sample.rows(); ++i) {
      if (std::ranges::equal(patches.row(row), sample.row(i))) return true;
    }
    return false;
  };
  const auto varies = [&](int row) {
    return std::ranges::min(patches.row(row)) < std::ranges::max(patches.row(row));
  };
  const int last = patches.rows() - 1;
  return varies(0) && varies(last) && is_sampled(0) && is_sampled(last / 2) && is_sampled(last);
}

/// Whether they would match the model's own patches with that factor, and plainly do not without
/// it.
bool need_factor(const Appearance& given, const Appearance& learned, double factor) {
  const double miss = std::log(given.contrast / learned.contrast);
  return given.natural && given.count >= 32 && std::abs(miss) > 0.3 &&
         std::abs(miss + std::log(factor)) < std::abs(miss) / 3;
}

void require_sound(const Model& model) {
  const Array& sample = model.sample;
  if (model.shape != input_shape(model.config).frame() || sample.rows() == 0 ||
      sample.shape != model.shape.rows(sample.rows()) || !sample.is_whole())
    throw InputError("the model's sample of patches does not fit its settings");
  for (const LayerFields& layer : model.stored_fields) {
    if (!layer.fields.is_whole()) throw InputError("the model's fields are damaged");
  }
}

}  // namespace

InputCheck prepare_inputs(Array& inputs, const Model& model) {
  if (inputs.rows() == 0) return {};
  const DataSettings data{model.config};
  inputs.shape = model.shape.rows(inputs.rows());
  const bool transforms = data.are_ready() && !are_from_sample(inputs, model.sample);
  const Appearance raw = appearance_of(inputs);
  if (transforms) transform_patches(inputs, data);
  const Appearance given = transforms ? appearance_of(inputs) : raw;
  const Appearance learned = appearance_of(model.sample);
  std::string difference = plain_difference(given, learned);
  if (need_factor(given, learned, transforms ? 1 / data.scale : data.scale))
    difference = transforms ? "have been multiplied by its data.scale already"
                            : "have not been multiplied by its data.scale";
  if (transforms && data.whiten_patches == Switch::kYes && raw.natural && raw.count >= 32 &&
      raw.is_whitened())
    difference = "are whitened already";
  if (!difference.empty())
    difference =
        "these natural patches were not prepared as the run's own were: they " + difference + ".";
  return {difference, scale_gap(given, learned) > 10};
}

SpectraByLayer spectra_of(Backend& backend, const Model& model) {
  SpectraByLayer all;
  for (const LayerInfo& layer : layers_of(model.config)) {
    if (model.shape.is_image() && !layer.fields.empty())
      all[layer.name] = spectra_of(backend, model.fields(layer.name));
  }
  return all;
}

LoadedModel::LoadedModel(const Model& model, Backend& backend) : model_(model), backend_(backend) {
  if (takes_source(model.config) && !model.source) throw InputError("the model lacks its source");
  require_sound(model);
  if (model.source) require_sound(*model.source);
  respond_ = model_of(model.config).make_responder(backend, model);
}

void LoadedModel::require_input(const Array& inputs, const std::string& layer) const {
  layer_named(model_.config, layer);
  if (!inputs.is_whole())
    throw InputError("the inputs have another number of values than their shape says");
  if (inputs.cols() == model_.shape.size()) return;
  throw InputError(fmt::format("the run learned from inputs of {} values each, but these have {}",
                               model_.shape.size(), inputs.cols()));
}

Array LoadedModel::respond(const Array& inputs, const std::string& layer) const {
  require_input(inputs, layer);
  return respond_(inputs, layer);
}

LayerAnalyses LoadedModel::analyze(const AnalysisSettings& settings, int threads,
                                   const SpectraByLayer& spectra) const {
  const auto subject = [&](const std::string& layer) {
    return adapted_to(model_.sample, patch_window(DataSettings{model_.config}),
                      [this, layer](const Array& stimuli) { return respond_(stimuli, layer); });
  };
  std::vector<LayerInput> all;
  for (const LayerInfo& layer : layers_of(model_.config)) {
    if (layer.fields.empty()) continue;
    LayerInput input{layer.name,          layer.title,
                     layer.field_kind,    model_.fields(layer.name),
                     subject(layer.name), respond(model_.sample, layer.name)};
    if (input.fields.shape != model_.shape.rows(input.responses.cols()))
      throw InputError(
          fmt::format("fields/{}.npy has a shape that this run's model does not", layer.fields));
    if (!layer.pooling.empty()) input.pooling = model_.weights.at(layer.pooling);
    if (!layer.control.empty()) input.control = subject(layer.control);
    if (spectra.contains(layer.name)) input.spectra = spectra.at(layer.name);
    all.push_back(std::move(input));
  }
  return analyze_layers(std::move(all), settings, backend_, threads);
}

}  // namespace evs
