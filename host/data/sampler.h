#pragma once

#include <functional>

#include "evs/config.h"
#include "host/data/image.h"

namespace evs {

struct SampledPatches {
  Array training;
  Array validation;
  int srgb_images = 0;
  int small_images = 0;  ///< smaller than a patch
  int flat_images = 0;   ///< gave up before their share was full
};

/// Samples patches as in section 4.4 of the thesis, the same number from every image. Images are
/// loaded a few at a time, and the result does not depend on `threads`.
SampledPatches sample_patches(const Config& config, int images,
                              const std::function<Image(int)>& load, int threads);

}  // namespace evs
