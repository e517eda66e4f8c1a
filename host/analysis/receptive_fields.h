#pragma once

// What a unit responds to, in the pixels of the image. Unlike a decoder's column, an atom or a
// filter of whitened patches, it means the same in every model.

#include "host/analysis/scorecard.h"
#include "host/analysis/unit.h"

namespace evs {

/// Spike-triggered averages of white noise in the model's input, taken back through the filter that
/// images pass on their way there.
Array in_image_pixels(Array averages, const Subject& subject);

/// Of the units that a Gabor fits well, blobs among them as among the macaque's.
struct Shapes {
  std::vector<Point> points;  ///< (n_x, n_y)
  Estimate macaque_distance;  ///< χ², between the histograms

  [[nodiscard]] double typical(double Point::* along) const;
};
Shapes measure_shapes(const std::vector<Unit>& units, int size);

}  // namespace evs
