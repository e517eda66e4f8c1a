#pragma once

// From a picture's values to amounts of light.

#include "host/io/pictures/picture.h"

namespace evs {

/// What data.transfer says of how values encode light.
enum class Transfer : uint8_t { kAuto, kSrgb, kLinear };

/// What was undone.
enum class Curve : uint8_t { kLinear, kSrgb, kOwn };

struct Image {
  /// [height, width], linear in luminance and upright. Fully transparent pixels are NaN.
  Array luminance;
  Curve curve = Curve::kLinear;
  bool profile_unusable = false;
  bool has_more = false;  ///< as in Picture
};

/// Each row is brought to linear sRGB planes first, and only then to luminance.
Image luminance_of(const Picture& picture, Transfer transfer);

}  // namespace evs
