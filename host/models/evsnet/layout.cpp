#include "host/models/evsnet/layout.h"

#include "host/base/random.h"
#include "host/data/data_settings.h"

namespace evs::evsnet {
namespace {

StageLayout place_matrices(SlabLayout& slab, const StageShape& shape, int inputs) {
  StageLayout stage{shape, inputs};
  const int units = shape.units;
  const int skip_start = Stage::skip_start(shape.hidden_units());
  stage.stacked = slab.reserve(skip_start + units, inputs, pitch_for(inputs));
  slab.add(shape.name + ".skip.weight", stage.stacked.row_range(skip_start, units));
  if (shape.map == StageMap::kLinear) return stage;
  slab.add(shape.name + ".hidden.weight", stage.stacked.row_range(0, units));
  stage.residual = slab.add_matrix(shape.name + ".residual.weight", units, units);
  return stage;
}

void place_unpenalized(StageLayout& stage, SlabLayout& parameters, SlabLayout& statistics) {
  if (stage.map == StageMap::kResidual)
    stage.bias = parameters.add_vector(stage.name + ".hidden.bias", stage.units);
  stage.gain = parameters.add_vector(stage.name + ".norm.weight", stage.units);
  stage.shift = parameters.add_vector(stage.name + ".norm.bias", stage.units);
  if (stage.is_normalized())
    stage.roots = parameters.add_matrix(stage.roots_name(), stage.units, stage.units);
  stage.running_mean = statistics.add_vector(stage.name + ".norm.running_mean", stage.units);
  stage.running_variance = statistics.add_vector(stage.name + ".norm.running_var", stage.units);
}

std::vector<StageShape> shapes_of(const Settings& settings) {
  std::vector<StageShape> shapes;
  shapes.reserve(settings.stages.size());
  for (const StageOptions& stage : settings.stages)
    shapes.push_back({stage.name, stage.units, stage.map, stage.normalization});
  return shapes;
}

}  // namespace

Layout::Layout(int patch_pixels, const std::vector<StageShape>& shapes) : pixels(patch_pixels) {
  auto& [parameters, statistics] = storage;
  for (const StageShape& shape : shapes)
    stages.push_back(
        place_matrices(parameters, shape, stages.empty() ? pixels : stages.back().units));
  decoder = parameters.add_matrix("decoder.weight", pixels, stages.back().units);
  penalized = parameters.size;
  for (StageLayout& stage : stages) place_unpenalized(stage, parameters, statistics);
  decoder_bias = parameters.add_vector("decoder.bias", pixels);
}

Layout::Layout(const Config& config)
    : Layout(input_shape(config).size(), shapes_of(Settings{config})) {}

Tensors Layout::initial_weights(uint64_t seed) const {
  Random random({seed, 0, Site::kInitialWeights});
  Tensors tensors;
  const auto uniform = [&](const std::string& name, const Shape& shape, int inputs) {
    const double bound = 1 / std::sqrt(inputs);
    for (float& value : (tensors[name] = Array(shape)).values) {
      value = static_cast<float>(random.uniform(-bound, bound));
    }
  };
  for (const StageLayout& stage : stages) {
    const int units = stage.units;
    const auto constant = [&](const char* name, float value) {
      std::ranges::fill((tensors[stage.name + name] = Array({units})).values, value);
    };
    if (stage.map == StageMap::kResidual) {
      uniform(stage.name + ".hidden.weight", {units, stage.inputs}, stage.inputs);
      uniform(stage.name + ".hidden.bias", {units}, stage.inputs);
      uniform(stage.name + ".residual.weight", {units, units}, units);
    }
    if (stage.is_normalized()) tensors[stage.roots_name()] = Array({units, units});
    uniform(stage.name + ".skip.weight", {units, stage.inputs}, stage.inputs);
    constant(".norm.weight", 1);
    constant(".norm.bias", 0);
    constant(".norm.running_mean", 0);
    constant(".norm.running_var", 1);
  }
  uniform("decoder.weight", {pixels, decoder.cols}, decoder.cols);
  uniform("decoder.bias", {pixels}, decoder.cols);
  return tensors;
}

double Layout::weight_count() const {
  double count = static_cast<double>(pixels) * decoder.cols;
  for (const StageLayout& stage : stages)
    count += 1.0 * stage.units * stage.inputs +
             1.0 * stage.hidden_units() * (stage.inputs + stage.units);
  return count;
}

int Layout::widest() const {
  return std::max(pixels, std::ranges::max(stages, {}, &StageLayout::units).units);
}

}  // namespace evs::evsnet
