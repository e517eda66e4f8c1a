#pragma once

#include "host/base/shapes.h"

namespace evs {

/// The opposing ring of a receptive field around a round centre.
struct Surround {
  double strength = NAN;     ///< its summed weight over the centre's; 0 for a plain blob
  bool significant = false;  ///< it is at least a tenth of the centre, and stands above the noise
};

/// `centre` is the unit's round fit, which may come from another kind of field, such as a decoder's
/// column. A receptive field with no such centre at that place has no surround.
Surround measure_surround(const Field& receptive_field, const Dog& centre);

}  // namespace evs
