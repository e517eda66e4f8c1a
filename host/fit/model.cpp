// What the public headers offer for a model in memory.

#include "evs/analysis.h"
#include "evs/error.h"
#include "host/analysis/measurements.h"
#include "host/analysis/unit_table.h"
#include "host/base/text.h"
#include "host/engine/device.h"
#include "host/fit/model_encoder.h"

namespace evs {
namespace {

Device device_for(const Compute& compute) {
  return choose_device(compute.device, compute.threads).devices.front();
}

}  // namespace

std::vector<std::string> Model::layers() const {
  std::vector<std::string> names;
  for (const LayerInfo& layer : layers_of(config)) names.push_back(layer.name);
  return names;
}

std::vector<std::string> Model::metrics() const { return metrics_of(config); }

Array Model::encode(Array inputs, const std::string& layer, const Compute& compute,
                    Preparation preparation, std::optional<uint64_t> noise_seed) const {
  ModelEncoder encoder(*this, compute);
  if (const Shape one = shape.rows(1);
      shape.is_image() && inputs.shape == Shape(one.begin() + 1, one.end()))
    inputs.shape = one;
  if (!inputs.is_whole())
    throw InputError("the inputs have another number of values than their shape says");
  if ((inputs.shape.size() > 2 && inputs.cols() == shape.size() &&
       inputs.shape != shape.rows(inputs.rows())) ||
      !inputs.finite()) {
    throw InputError(fmt::format("the inputs must be finite, and flat or {}; these are {}",
                                 format_shape(shape.rows(inputs.rows())),
                                 format_shape(inputs.shape)));
  }
  ArrayCollector responses;
  encoder.encode({inputs.rows(), inputs.cols(), std::bind_front(&Array::take_rows, &inputs)},
                 {layer, noise_seed, preparation, "Pass Preparation::kAsIs if that is meant"},
                 responses);
  return std::move(responses.array);
}

Analysis analyze(const Model& model, const Compute& compute) {
  const Device device = device_for(compute);
  const auto backend = device.open();
  const LoadedModel loaded(model, *backend);
  if (!model.shape.is_image())
    return {{}, activity_table(model.layers().front(), loaded.activity())};
  const LayerAnalyses found = loaded.analyze(AnalysisSettings{model.config}, device.threads);
  return {all_measurements(found), units_table(found, name_of(data_kind(model.config)))};
}

Analysis analyze(const Array& filters, const Compute& compute) {
  const Shape& shape = filters.shape;
  const size_t rank = shape.size();
  const bool coloured = rank > 3 && shape[rank - 3] == 3;
  if (rank < 3 || rank > (coloured ? 5U : 4U) || shape.back() < 2 ||
      shape[rank - 2] != shape.back() || filters.values.empty() || !filters.is_whole() ||
      !filters.finite()) {
    throw InputError(
        "filters must be whole, finite and [units, n, n], with any frames and RGB after the units, "
        "and these are " +
        format_shape(shape));
  }
  const Device device = device_for(compute);
  const Config defaults(model_types().front()->schema);
  const LayerAnalyses found = analyze_layers(
      {filter_layer(filters, "filters", coloured ? ColourSpace::kRgb : ColourSpace::kGrey)},
      AnalysisSettings{defaults}, *device.open(), device.threads);
  return {all_measurements(found), units_table(found, "filters")};
}

}  // namespace evs
