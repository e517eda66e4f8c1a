#pragma once

#include <string>

#include "evs/config.h"
#include "host/models/slab.h"

namespace evs::evsnet {

struct StageLayout {
  std::string name;
  int inputs = 0;
  int units = 0;
  /// The hidden weights above the skip weights, so that one product applies both.
  Slot stacked;
  Slot residual;
  Slot bias;
  Slot gain;
  Slot shift;
  Slot running_mean;  ///< these two lie in the slab of statistics
  Slot running_variance;

  /// The skip weights' first row. It is rounded up so that their outputs start on a quad.
  [[nodiscard]] int skip_start() const { return round_up(units, kQuad); }
};

/// Where EVSNet's tensors lie, and their names in stored files.
struct Layout {
  explicit Layout(const Config& config);

  /// PyTorch's initial values for the same network, drawn from our own generator.
  [[nodiscard]] Tensors initial_weights(uint64_t seed) const;
  /// How many weights the penalty covers, padding aside.
  [[nodiscard]] double weight_count() const;

  int pixels;
  StageLayout retina;
  StageLayout v1;
  Slot decoder;
  Slot decoder_bias;

  SlabLayout parameters;
  SlabLayout statistics;
  int penalized = 0;  ///< the weight matrices come first in the slab, and end here
};

}  // namespace evs::evsnet
