#pragma once

// Whether inputs to a trained model were prepared as its own were.

#include "evs/model.h"
#include "host/data/appearance.h"

namespace evs {

struct InputCheck {
  /// Whether they must still go through transform_patches(), as the model's own ready patches did.
  bool transforms = false;
  std::string difference;  ///< a sentence on how they plainly differ, or empty
  bool far_in_scale = false;
};

/// Judges from some of the inputs. `learned` is the appearance of the model's sample.
InputCheck check_inputs(Array some, const Model& model, const Appearance& learned);

}  // namespace evs
