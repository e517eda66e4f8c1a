#include "host/fit/loaded_model.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/data/patch_extractor.h"

namespace evs {
namespace {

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

SpectraByLayer spectra_of(Backend& backend, const Model& model) {
  SpectraByLayer all;
  for (const LayerInfo& layer : layers_of(model.config)) {
    if (model.shape.is_image() && !layer.fields.empty())
      all[layer.name] = spectra_of(backend, model.fields(layer.name));
  }
  return all;
}

LoadedModel::LoadedModel(const Model& model, Backend& backend, const EncoderOptions& options)
    : model_(model), backend_(backend) {
  if (takes_source(model.config) && !model.source) throw InputError("the model lacks its source");
  require_sound(model);
  if (model.source) require_sound(*model.source);
  respond_ = model_of(model.config).make_responder(backend, model, options);
}

void LoadedModel::require_size(int values) const {
  if (values == model_.shape.size()) return;
  throw InputError(fmt::format("the run learned from inputs of {} values each, but these have {}",
                               model_.shape.size(), values));
}

Array LoadedModel::respond(const Array& inputs, const std::string& layer) const {
  require_size(inputs.cols());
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
