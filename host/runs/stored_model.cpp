#include "host/runs/stored_model.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/data/patch_extractor.h"

namespace evs {
namespace {

void require_fitting(const RunFolder& folder, const LayerInfo& layer, const Array& fields,
                     const Array& sample, int units) {
  Shape expected = sample.shape;
  expected[0] = units;
  if (fields.shape == expected) return;
  throw InputError(fmt::format("{} has a shape that this run's model does not",
                               (folder.path() / "fields" / (layer.fields + ".npy")).string()));
}

Tensors sound_weights(const RunFolder& folder) {
  try {
    return folder.read_weights();
  } catch (const InputError& error) {
    if (!folder.has_checkpoint()) throw;
    throw InputError(fmt::format("{}; `{}` rebuilds it from the checkpoint", error.what(),
                                 resume_command(folder)));
  }
}

}  // namespace

const LayerInfo& layer_named(const Config& config, const std::string& name) {
  std::vector<std::string_view> names;
  for (const LayerInfo& info : model_of(config).layers) {
    if (info.name == name) return info;
    names.push_back(info.name);
  }
  throw InputError(
      fmt::format("the layer must be one of {}, not \"{}\"", fmt::join(names, ", "), name));
}

std::unique_ptr<Source> read_source(const RunFolder& folder) {
  const Config config = read_finished_summary(folder).config;
  const auto& layers = model_of(config).layers;
  const LayerInfo& last = *std::ranges::find_if(layers.rbegin(), layers.rend(), [](auto& l) {
    return !l.fields.empty() && l.pooling.empty();
  });
  return std::make_unique<Source>(Source{config, folder.read_weights(), last.name,
                                         folder.read_fields(last.fields), folder.read_sample()});
}

std::unique_ptr<Source> own_source(const RunFolder& folder, const Config& config) {
  return config.has("source") ? read_source(folder.source()) : nullptr;
}

StoredModel::StoredModel(RunFolder folder, Config config, Backend& backend)
    : folder_(std::move(folder)),
      config_(std::move(config)),
      weights_(sound_weights(folder_)),
      source_(own_source(folder_, config_)),
      encoder_(model_of(config_).make_encoder(backend, config_, weights_, source_.get())) {}

void StoredModel::require_input(const Array& inputs, const std::string& layer) const {
  layer_named(config_, layer);
  if (inputs.cols() != input_size(config_)) {
    throw InputError(fmt::format("the run learned from inputs of {} values each, but these have {}",
                                 input_size(config_), inputs.cols()));
  }
}

Array StoredModel::respond(const Array& inputs, const std::string& layer) const {
  require_input(inputs, layer);
  return encoder_->respond(inputs, layer);
}

std::vector<LayerInput> StoredModel::layer_inputs() const {
  const Array sample = folder_.read_sample();
  const auto subject = [&](const std::string& layer) {
    return adapted_to(sample, patch_window(config_),
                      [this, layer](const Array& stimuli) { return respond(stimuli, layer); });
  };
  std::vector<LayerInput> all;
  for (const LayerInfo& layer : model_of(config_).layers) {
    if (layer.fields.empty()) continue;
    const Array responses = respond(sample, layer.name);
    LayerInput input{layer.name,          layer.title,
                     layer.field_kind,    folder_.read_fields(layer.fields),
                     subject(layer.name), responses};
    require_fitting(folder_, layer, input.fields, sample, responses.cols());
    if (!layer.pooling.empty()) input.pooling = weights_.at(layer.pooling);
    if (!layer.control.empty()) input.control = subject(layer.control);
    all.push_back(std::move(input));
  }
  return all;
}

}  // namespace evs
