#pragma once

// The one table of measurements. docs/measurements.md gives their methods.

#include "evs/table.h"
#include "host/analysis/analysis.h"

namespace evs {

constexpr const char* kInputInformation = "input_information_upper";

enum class Scope : uint8_t {
  kHeadline,  ///< every layer has it, and a sweep's page plots it
  kAnyLayer,
  kPooling,  ///< only a layer that pools another has it
  kColour,   ///< only one that sees colours
  kMotion,   ///< only one that sees clips
};

struct LayerMeasurement {
  std::string name;
  std::string label;  ///< a few words for an axis, to follow the layer's title
  std::string meaning;
  std::function<double(const LayerAnalysis&)> measure;
  Scope scope = Scope::kAnyLayer;

  [[nodiscard]] bool applies_to(const LayerAnalysis& layer) const {
    return applies_to(layer.shape, !layer.pools.empty());
  }
  [[nodiscard]] bool applies_to(const InputShape& shape, bool pools) const {
    return (scope != Scope::kPooling || pools) && (scope != Scope::kColour || shape.colours > 1) &&
           (scope != Scope::kMotion || shape.frames > 1);
  }
};

const std::vector<LayerMeasurement>& measurement_table();

/// Throws std::out_of_range if there is none of that name.
const LayerMeasurement& measurement_named(const std::string& name);

/// A layer's own figures, without its name in front.
Measurements layer_measurements(const LayerAnalysis& layer);

/// Those of every layer, then the distances of every pair. The first pair's have no prefix.
Measurements all_measurements(const LayerAnalyses& analysis);

/// Their names, for layers of these names, of which the last may pool the one before.
std::vector<std::string> all_measurement_names(const std::vector<std::string>& layers,
                                               const InputShape& shape, bool pools);

}  // namespace evs
