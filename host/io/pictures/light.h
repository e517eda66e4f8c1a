#pragma once

// From a picture's values to amounts of light.

#include "host/data/contents.h"
#include "host/io/pictures/picture.h"

namespace evs {

/// Each row is brought to linear sRGB planes first, and only then to luminance.
Image luminance_of(const Picture& picture, Transfer transfer);

}  // namespace evs
