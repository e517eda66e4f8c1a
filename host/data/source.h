#pragma once

#include <string>
#include <vector>

#include "evs/config.h"
#include "host/data/appearance.h"
#include "host/data/image.h"

namespace evs {

/// What --data named. Finding it decodes no images.
struct DataSource {
  std::string kind = "synthetic";  ///< or "images" or "patches"
  std::vector<std::string> paths;  ///< as given, made absolute
  std::vector<ImageFile> images;   ///< in an order that no file system or move of a folder changes
  int unreadable = 0;              ///< pictures in other formats, which were passed over
  Array sample;                    ///< of a file of square patches
  Appearance appearance;           ///< of that sample
};

/// Folders are searched with their sub-folders; hidden files and other formats are passed over.
DataSource find_data(const std::vector<std::string>& paths);

/// A .npy counts as images if the settings take it for a movie.
std::string kind_for(const Config& config, const DataSource& source);

/// Records the source in the settings. Ready patches also decide their own size and counts.
void adapt_to_source(Config& config, const DataSource& source);

}  // namespace evs
