#pragma once

#include <cstdint>
#include <string>

#include "evs/array.h"
#include "host/io/files.h"

namespace evs {

/// How a photograph's values encode light.
enum class Transfer : uint8_t { kAuto, kSrgb, kLinear };

struct Image {
  /// [height, width], linear in luminance and upright. Fully transparent pixels are NaN.
  Array luminance;
  bool was_srgb = false;
};

/// One picture: a file, or a page of a TIFF or MATLAB file.
struct ImageFile {
  fs::path path;
  int page = 0;
  uint64_t offset = 0;  ///< of a TIFF's page, which spares a walk through all before it
};

bool has_image_extension(const fs::path& path);
std::vector<ImageFile> pages_of(const fs::path& path);

/// Throws InputError, naming the file, if it is damaged or larger than 2^28 pixels.
Image read_image(const ImageFile& file, Transfer transfer);

}  // namespace evs
