#pragma once

// From a picture's values to amounts of light.

#include "host/data/contents.h"
#include "host/io/pictures/picture.h"

namespace evs {

/// Each row is brought to linear sRGB planes first, and then to luminance if one colour is wanted.
Image light_of(const Picture& picture, Transfer transfer, int colours);

}  // namespace evs
