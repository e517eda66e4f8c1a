#pragma once

// The names of settings and measurements, in words.

#include "host/models/model_type.h"

namespace evs {

/// Of a layer's title, within a sentence: "V1's", "the retina's", "the simple cells'".
std::string possessive(std::string title);

/// Such as "V1's noise" or "learning rate", for use within a sentence.
std::string setting_label(const std::string& key);

struct MeasurementLabel {
  std::string layer;  ///< its name, or empty for a figure of the whole run
  std::string name;   ///< without the layer's
  std::string label;  ///< such as "V1: share of oriented units"
  std::string axis;   ///< the same without the layer
  std::string meaning;
};
/// `layers` are those of every model that may have it.
MeasurementLabel measurement_label(const std::string& name, const std::vector<LayerInfo>& layers);

}  // namespace evs
