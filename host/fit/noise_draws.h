#pragma once

#include "host/models/model_type.h"

namespace evs {

/// They come in opposite pairs, so a few of them give smooth tuning curves. A model with no noise,
/// or a count of 0, gets one draw that changes nothing.
NoiseDraws draw_noise(const Model& model, int count);

}  // namespace evs
