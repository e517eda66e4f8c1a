#pragma once

#include "evs/config.h"
#include "host/data/footage.h"

namespace evs {

struct SampledPatches {
  Array training;
  Array validation;
  int srgb_images = 0;
  int small_images = 0;   ///< smaller than a patch
  int flat_images = 0;    ///< gave up before their share was full
  int signed_images = 0;  ///< had been preprocessed already
};

/// Samples patches as in section 4.4 of the thesis, the same number from every image. Images are
/// loaded a few at a time, and the result does not depend on `threads`. A sequence is data.frames
/// rows.
SampledPatches sample_patches(const Config& config, const Footage& footage, int threads);

}  // namespace evs
