#include "host/models/evsnet/layout.h"

#include "host/data/random.h"

namespace evs::evsnet {
namespace {

StageLayout place_matrices(SlabLayout& slab, const std::string& name, int inputs, int units) {
  StageLayout stage{.name = name, .inputs = inputs, .units = units};
  stage.stacked = slab.reserve(stage.skip_start() + units, inputs);
  slab.name(name + ".hidden.weight", stage.stacked.row_range(0, units));
  slab.name(name + ".skip.weight", stage.stacked.row_range(stage.skip_start(), units));
  stage.residual = slab.add_matrix(name + ".residual.weight", units, units);
  return stage;
}

void place_vectors(StageLayout& stage, SlabLayout& parameters, SlabLayout& statistics) {
  stage.bias = parameters.add_vector(stage.name + ".hidden.bias", stage.units);
  stage.gain = parameters.add_vector(stage.name + ".norm.weight", stage.units);
  stage.shift = parameters.add_vector(stage.name + ".norm.bias", stage.units);
  stage.running_mean = statistics.add_vector(stage.name + ".norm.running_mean", stage.units);
  stage.running_variance = statistics.add_vector(stage.name + ".norm.running_var", stage.units);
}

}  // namespace

Layout::Layout(const Config& config)
    : pixels(config.integer("data.patch_size") * config.integer("data.patch_size")) {
  retina = place_matrices(parameters, "retina", pixels, config.integer("retina.units"));
  v1 = place_matrices(parameters, "v1", retina.units, config.integer("v1.units"));
  decoder = parameters.add_matrix("decoder.weight", pixels, v1.units);
  penalized = parameters.size();
  place_vectors(retina, parameters, statistics);
  place_vectors(v1, parameters, statistics);
  decoder_bias = parameters.add_vector("decoder.bias", pixels);
}

Tensors Layout::initial_weights(uint64_t seed) const {
  Random random({seed, 0, Site::kInitialWeights});
  Tensors tensors;
  const auto uniform = [&](const std::string& name, const Shape& shape, int inputs) {
    const double bound = 1 / std::sqrt(inputs);
    for (float& value : (tensors[name] = Array(shape)).values) {
      value = static_cast<float>(random.uniform(-bound, bound));
    }
  };
  for (const StageLayout* stage : {&retina, &v1}) {
    const int units = stage->units;
    const auto constant = [&](const char* name, float value) {
      std::ranges::fill((tensors[stage->name + name] = Array({units})).values, value);
    };
    uniform(stage->name + ".hidden.weight", {units, stage->inputs}, stage->inputs);
    uniform(stage->name + ".hidden.bias", {units}, stage->inputs);
    uniform(stage->name + ".residual.weight", {units, units}, units);
    uniform(stage->name + ".skip.weight", {units, stage->inputs}, stage->inputs);
    constant(".norm.weight", 1);
    constant(".norm.bias", 0);
    constant(".norm.running_mean", 0);
    constant(".norm.running_var", 1);
  }
  uniform("decoder.weight", {pixels, v1.units}, v1.units);
  uniform("decoder.bias", {pixels}, v1.units);
  return tensors;
}

double Layout::weight_count() const {
  const auto of = [](const StageLayout& s) { return s.units * (2.0 * s.inputs + s.units); };
  return of(retina) + of(v1) + static_cast<double>(pixels) * v1.units;
}

}  // namespace evs::evsnet
