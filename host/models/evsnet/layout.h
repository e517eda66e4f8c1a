#pragma once

#include <string>
#include <vector>

#include "host/engine/weights.h"
#include "host/models/evsnet/settings.h"

namespace evs::evsnet {

struct StageShape {
  std::string name;
  int units = 0;
  StageMap map = StageMap::kResidual;
  Division normalization = Division::kNone;

  [[nodiscard]] int hidden_units() const { return map == StageMap::kResidual ? units : 0; }
  [[nodiscard]] bool is_normalized() const { return normalization != Division::kNone; }
  /// The tensor whose squares are the normalisation's weights.
  [[nodiscard]] std::string roots_name() const { return name + ".normalization.roots"; }
  /// The tensor or named row that is added at the same place as the noise.
  [[nodiscard]] std::string offset_name() const {
    return name + (is_normalized() ? ".offset" : ".norm.bias");
  }
};

struct StageLayout : StageShape {
  int inputs = 0;
  Slot stacked;
  Slot residual;
  Slot bias;
  Slot gain;
  Slot shift;
  Slot roots;
  Slot running_mean;  ///< these two are no parameters
  Slot running_variance;
};

/// Where EVSNet's tensors lie, and their names in stored files.
struct Layout {
  Layout(int patch_pixels, const std::vector<StageShape>& shapes);
  explicit Layout(const Config& config);

  /// PyTorch's initial values for the same network, drawn from our own generator. Any normalisation
  /// starts at zero.
  [[nodiscard]] Tensors initial_weights(uint64_t seed) const;
  /// How many weights the penalty covers, padding aside.
  [[nodiscard]] double weight_count() const;
  /// Of the patch and the stages.
  [[nodiscard]] int widest() const;

  int pixels;
  std::vector<StageLayout> stages;
  Slot decoder;
  Slot decoder_bias;

  Storage storage;
  int penalized = 0;  ///< the weight matrices come first in the slab, and end here
};

}  // namespace evs::evsnet
