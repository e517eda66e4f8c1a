#pragma once

// What a unit responds to, in the pixels of the image. Unlike a decoder's column, an atom or a
// filter of whitened patches, it means the same in every model.

#include "host/analysis/scorecard.h"
#include "host/analysis/unit.h"

namespace evs {

/// Spike-triggered averages of white noise in the model's input, taken back through the filter that
/// images pass on their way there.
Array in_image_pixels(Array averages, const Subject& subject);

/// (n_x, n_y) if a Gabor fits the unit well, as it does a blob: the macaque's cells include those.
std::optional<Point> shape_of(const Unit& unit, int size);

struct Shapes {
  std::vector<Point> points;  ///< (n_x, n_y)
  Estimate macaque_distance;  ///< χ², between the histograms

  [[nodiscard]] double typical(double Point::* along) const;
};
Shapes measure_shapes(const std::vector<Unit>& units, int size);

}  // namespace evs
