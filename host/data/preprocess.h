#pragma once

#include "evs/array.h"
#include "evs/config.h"

namespace evs {

/// Olshausen and Field's, at a frequency in cycles per pixel.
double whitening_gain(double frequency);

/// Whether an image is contrast about zero, as a whitened one is, and not an amount of light.
bool is_signed(const Array& image);

/// Applies data.logarithm, data.halvings and data.filter, in that order. A signed image has been
/// through such steps already, and is only brought to data.variance. NaN pixels stay NaN.
Array preprocess(Array image, const Config& config);

}  // namespace evs
