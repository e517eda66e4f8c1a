#pragma once

#include "host/base/shapes.h"

namespace evs {

/// Each uses only the pixels that there are, so it copes with a field cut by the border. The result
/// is all NaN for a field that is constant, or smaller than 4 by 4.
Dog fit_dog(const Field& field);
Gabor fit_gabor(const Field& field);

}  // namespace evs
