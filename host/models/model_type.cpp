#include "host/models/model_type.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/analysis/analysis_settings.h"
#include "host/base/text.h"
#include "host/config/schema.h"
#include "host/models/first_state.h"
#include "kernels/cpu/backend.h"

namespace evs {

ModelType::ModelType(Definition own)
    : definition(std::move(own)), schema(with_common_settings(definition.settings)) {}

Schema ModelType::with_common_settings(const Schema& own) const {
  Schema all{{.key = "model",
              .initial = definition.name,
              .help = "the kind of model",
              .choices = {definition.name}}};
  for (const Schema& part : {schema_of<SeedSetting, DataSettings>(), own,
                             schema_of<EpochSettings, AnalysisSettings, InitSetting>()})
    all.append_range(part);
  for (const auto& [key, value] : definition.defaults) setting_in(all, key).initial = value;
  return all;
}

std::vector<std::string> ModelType::metrics(const Config& config) const {
  std::vector<std::string> all = own_metrics(config);
  all.insert(all.end(), {"validation_loss", "validation_" + all.front()});
  all.insert(all.begin(), "loss");
  return all;
}

std::string ModelType::label(const Config& config) const {
  return definition.name + (config.has("units") ? "_" + to_text(config.get("units")) : "");
}

/// A generous count: a few copies of the weights, of their products, and of a batch.
double ModelType::memory(const Config& config) const {
  const DataSettings data{config};
  const double inputs = data.input().size();
  const double width = inputs + (config.has("units") ? config.number("units") : inputs);
  return sizeof(float) *
         (8 * width * (width + StepSettings{config}.batch_size) + 7.0 * data.patches);
}

void ModelType::check(const Config& config) const {
  const DataSettings data{config};
  const EpochSettings length{config};
  constexpr int kMostInputs = 16384;
  constexpr double kMostPasses = 1e8;  // each needs a number of its own
  const double passes = std::ceil(length.passes);
  if (passes * length.epochs > kMostPasses || passes * data.patches > 1e9)
    throw InputError(
        "train.passes is too large: the limits are 1e8 passes in all, and 1e9 patches in an epoch");
  if (data.are_clips() && data.are_bars())
    throw InputError(
        "the built-in bars do not move, so data.frames must be 1 unless you give --data");
  if (data.input().size() > kMostInputs) {
    throw InputError(fmt::format("samples of {} have {} values each, and the limit is {}",
                                 format_rows(data.input()), data.input().size(), kMostInputs));
  }
  if (const int batch = StepSettings{config}.batch_size; data.patches < batch) {
    const bool large = data.are_ready() && data.patch_size >= 32;
    throw InputError(fmt::format(
        "{} training patches do not fill one batch: train.batch_size is {}{}", data.patches, batch,
        large ? ". If the file holds whole images to cut patches from, set data.npy=frames" : ""));
  }
  if (definition.needs_patches && !data.shape().is_image() &&
      (data.axes.empty() || !definition.takes_declared_signals)) {
    throw InputError(
        fmt::format("the data has {} values in a row, but patches for {} must be [count, n, n] or "
                    "[count, n*n]. If it holds pictures, data.axes says how",
                    data.shape().size(), definition.name));
  }
  check_own(config);
}

std::unique_ptr<Cohort> ModelType::make_cohort(Backend& backend, std::span<const Config> configs,
                                               const ResidentData& data, const Model* source,
                                               const Tensors& start) const {
  const auto samples =
      std::make_shared<const ResidentData>(inputs(backend, configs[0], data, source));
  Feed feed{samples->training.matrix, samples->validation.matrix, {}, samples};
  for (const Config& config : configs) feed.seeds.push_back(SeedSetting{config}.value);
  TrainingSet training(samples->host->training);
  const auto state_of = [&](const Config& config) {
    if (start.empty()) return first_state(config, training);
    Tensors state = start;
    const Tensors fresh = definition.from_data.empty() ? Tensors{} : first_state(config, training);
    for (const std::string& name : definition.from_data) state[name] = fresh.at(name);
    return state;
  };
  const Tensors first = state_of(configs[0]);
  auto w =
      std::make_unique<Workspace>(backend, storage(configs[0], first),
                                  StepSettings{configs[0]}.batch_size, feed.training.cols, feed);
  for (int member = 0; member < w->members(); ++member)
    w->weights.load(member, configs[member] == configs[0] ? first : state_of(configs[member]));
  auto learner =
      make_learner(*w, {configs, samples->host.get(), source, samples->host->origin.contrast});
  return std::make_unique<Cohort>(std::move(w), std::move(learner), configs, metrics(configs[0]),
                                  input_shape(configs[0]));
}

std::shared_ptr<Encoder> ModelType::make_encoder(Backend& backend, const Model& model,
                                                 const Tensors& weights, int inputs,
                                                 const EncoderOptions& options) const {
  auto w = std::make_unique<Workspace>(backend, storage(model.config, weights),
                                       options.rows > 0 ? options.rows : definition.encoder_rows,
                                       inputs);
  if (options.noise_seed) w->encode_with_noise(*options.noise_seed);
  w->weights.load(0, weights);
  auto learner =
      make_learner(*w, {.configs = std::span(&model.config, 1), .contrast = model.contrast});
  return std::make_shared<Encoder>(std::move(w), std::move(learner), options.draws);
}

int ModelType::trace(Circuit& circuit, int input, const Model& model,
                     const std::string& layer) const {
  const auto backend = cpu::make_backend(1);
  return make_encoder(*backend, model, model.weights, model.shape.size(), kForTracing)
      ->trace(circuit, input, layer);
}

const Array& Model::fields(const std::string& layer) const {
  const auto found =
      std::ranges::find(stored_fields, layer_named(config, layer).fields, &LayerFields::layer);
  if (found == stored_fields.end()) throw InputError("the layer " + layer + " has no fields");
  return found->fields;
}

std::string main_layer(const Config& config) {
  std::string last;
  for (const LayerInfo& layer : layers_of(config)) {
    if (!layer.fields.empty()) last = layer.name;
  }
  return last;
}

LayerInfo layer_named(const Config& config, const std::string& name) {
  std::vector<std::string> names;
  for (const LayerInfo& info : layers_of(config)) {
    if (info.name == name) return info;
    names.push_back(info.name);
  }
  throw InputError(
      fmt::format("the layer must be one of {}, not \"{}\"", fmt::join(names, ", "), name));
}

}  // namespace evs
