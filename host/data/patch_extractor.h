#pragma once

#include <span>

#include "evs/array.h"
#include "host/data/data_settings.h"

namespace evs {

/// The Gaussian of data.window over a patch, with a peak of 1; all ones if that is 0.
std::vector<float> patch_window(const DataSettings& settings);

/// Cuts patches out of images and normalises them.
class PatchExtractor {
 public:
  explicit PatchExtractor(const DataSettings& settings);

  /// False if the patch lies outside the image, has a pixel that is not a number, or is flat. A
  /// sequence's first patch must also reach data.min_contrast.
  bool cut(std::span<float> patch, const Array& image, int x, int y, bool first) const;

 private:
  int size_;
  double min_contrast_;
  bool divided_;
  bool centred_;
  bool standardized_;
  std::vector<float> window_;
};

}  // namespace evs
