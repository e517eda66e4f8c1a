#pragma once

// A picture as its file holds it, in colour, with what the file says of its values.

#include <string>

#include "host/io/array_view.h"

namespace evs {

struct ColourTags {
  std::string profile;  ///< an ICC profile's bytes, which come before the other two
  bool srgb = false;
  double gamma = 0;  ///< light is the value to this power; 0 if the file does not say
};

struct Picture {
  ArrayView samples;         ///< [height, width, channels]; a channel after the colours is alpha
  int colours = 1;           ///< grey, RGB or CMYK
  double white = 255;        ///< the value at full scale
  bool inverted = false;     ///< whether the values count down from that
  bool usually_srgb = true;  ///< what holds if there are no tags, judged by the depth
  bool calibrated = false;   ///< linear, whatever the settings say
  ColourTags tags;
  bool has_more = false;  ///< whether its file holds further frames, which are not read
  int orientation = 1;    ///< the EXIF and TIFF code: 1 is upright
};

/// Throws InputError for more than 2^28 pixels. Decoders call it before they allocate.
void require_picture_size(int64_t width, int64_t height);

/// The samples, turned as the orientation says.
ArrayView upright(const Picture& picture);

/// From an Exif block, with or without its "Exif" heading. It is 1 if there is none.
int exif_orientation(std::string_view exif);

}  // namespace evs
