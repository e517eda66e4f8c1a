#include "host/runs/stored_model.h"

#include <fmt/format.h>

#include "evs/run.h"
#include "host/fit/stage_information.h"
#include "host/models/model_type.h"

namespace evs {
namespace {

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

// NOLINTBEGIN(misc-no-recursion): a source has no source of its own
Model read_encoder(const RunFolder& folder, const Summary& summary) {
  const Config& config = summary.config;
  return {.config = config,
          .shape = input_shape(config),
          .weights = sound_weights(folder),
          .sample = folder.read_sample(),
          .source = own_source(folder, config),
          .contrast = summary.data.contrast,
          .image_level = summary.data.level};
}

Model read_model(const RunFolder& folder, const Summary& summary) {
  Model model = read_encoder(folder, summary);
  for (const LayerInfo& layer : layers_of(summary.config)) {
    if (!layer.fields.empty())
      model.stored_fields.push_back({layer.fields, folder.read_fields(layer.fields)});
  }
  for (const std::string& name : model_of(summary.config).definition.other_fields) {
    if (folder.has_fields(name)) model.stored_fields.push_back({name, folder.read_fields(name)});
  }
  const Array history = folder.read_history(summary.config);
  model.history = history.take_rows(0, std::min(history.rows(), summary.result_epochs));
  model.caution = summary.caution;
  model.information = information_among(summary.measurements);
  return model;
}

std::shared_ptr<const Model> own_source(const RunFolder& folder, const Config& config) {
  return takes_source(config) ? std::make_shared<const Model>(load_model(folder.source().path()))
                              : nullptr;
}

Model load_model(const fs::path& run) {
  return read_model(RunFolder(run), read_finished_summary(RunFolder(run)));
}
// NOLINTEND(misc-no-recursion)

Array read_fields(const fs::path& run, const std::string& layer) {
  const RunFolder folder(run);
  const std::string name = layer_named(read_finished_summary(folder).config, layer).fields;
  if (name.empty()) throw InputError("the layer " + layer + " has no fields");
  return folder.read_fields(name);
}

}  // namespace evs
