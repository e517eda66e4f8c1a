#pragma once

#include "host/data/appearance.h"
#include "host/data/reading.h"
#include "host/io/pictures/image_stack.h"

namespace evs {

/// What was found in the files that --data names. Finding it decodes no pictures.
struct Contents {
  std::string kind = "synthetic";  ///< or "images" or "patches"
  std::vector<ImageStack> stacks;
  std::vector<std::string> account;  ///< sentences on what was read, and what was passed over

  /// Ready patches as [count, n, n], or signals as [count, channels].
  std::function<ArrayView()> rows;
  Shape rows_shape;
  Array sample;           ///< of the patches
  Appearance appearance;  ///< of that sample

  /// These say which settings had something to decide.
  bool has_folders = false;
  bool has_arrays = false;
  bool has_variables = false;
  bool is_one_array_file = false;
};

/// Throws InputError for files that cannot be read, and where it is not clear what is meant.
Contents read_contents(const std::vector<std::string>& paths, const Reading& reading);

}  // namespace evs
