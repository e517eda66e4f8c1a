#pragma once

#include <optional>

#include "host/data/data_settings.h"
#include "host/data/image_set.h"

namespace evs {

struct SampledPatches {
  Array training;
  Array validation;
  std::vector<std::optional<Clip>>
      used;  ///< how each clip was read, without its frames; nothing if it was not needed
  int small_images = 0;  ///< smaller than a patch
  int flat_images = 0;   ///< gave up before their share was full
};

/// Samples patches as in section 4.4 of the thesis, the same number from every image. Images are
/// loaded a few at a time, and the result does not depend on `threads`. The result has a row for
/// each clip, or for each frame of a sequence that is taken singly.
SampledPatches sample_patches(const DataSettings& settings, const ImageSet& image_set, int threads);

}  // namespace evs
