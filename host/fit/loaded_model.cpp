#include "host/fit/loaded_model.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/analysis/measurements.h"
#include "host/data/patch_extractor.h"
#include "host/data/preprocess.h"
#include "host/fit/noise_draws.h"
#include "host/fit/stage_information.h"
#include "kernels/cpu/backend.h"

namespace evs {
namespace {

void require_sound(const Model& model) {
  const Array& sample = model.sample;
  if (model.shape != input_shape(model.config) || sample.rows() == 0 ||
      sample.shape != model.shape.rows(sample.rows()) || !sample.is_whole())
    throw InputError("the model's sample of patches does not fit its settings");
  for (const LayerFields& layer : model.stored_fields) {
    if (!layer.fields.is_whole()) throw InputError("the model's fields are damaged");
  }
}

}  // namespace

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
                                   const std::function<void()>& await_information) const {
  const DataSettings data{model_.config};
  const auto second =
      backend_.reads_host_memory() ? cpu::make_backend(ceil_div(threads, 2)) : nullptr;
  const NoiseDraws draws = draw_noise(model_, settings.noise_draws);
  const Responder rates =
      model_of(model_.config)
          .make_responder(second ? *second : backend_, model_, {.draws = &draws});
  const Subject screen = adapted_to(model_.sample, model_.shape, patch_window(data), {});
  const auto subject = [&](const std::string& layer) {
    Subject own = screen;
    own.respond = [this, layer](const Array& stimuli) { return respond_(stimuli, layer); };
    own.rates = [&rates, layer](const Array& stimuli) { return rates(stimuli, layer); };
    own.prefilter = prefilter_of(data, model_.image_level);
    return own;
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
    input.is_map = layer.is_map;
    input.colour = data.colour;
    input.saw_only_grey = model_.shape.colours > 1 && are_grey(model_.sample);
    input.rates_are_independent = second != nullptr;
    all.push_back(std::move(input));
  }
  LayerAnalyses analysis = analyze_layers(all, settings, backend_, threads);
  if (await_information) await_information();
  for (LayerAnalysis& layer : analysis.layers)
    layer.information = information_of(model_, layer.name);
  analysis.input_information = measurement(model_.information, kInputInformation);
  return analysis;
}

}  // namespace evs
