#pragma once

#include "host/data/patch_extractor.h"

namespace evs {

/// The patches of a whole image on a regular grid, row by row, and the way back from them.
class PicturePatches {
 public:
  /// With `to_edges`, a last row and column are added where the stride would stop short. Throws
  /// InputError if the image is smaller than a patch. The image and settings must outlive it.
  PicturePatches(const Planes& image, const DataSettings& settings, int stride, bool to_edges);

  [[nodiscard]] int64_t rows() const { return std::ssize(tops_); }
  [[nodiscard]] int64_t columns() const { return std::ssize(lefts_); }

  /// That many, as the model takes them.
  Array cut(int64_t first, int64_t count);
  /// Undoes the normalisation of estimates of the patches that were last cut, and lays them in
  /// their places.
  void lay_back(const Array& estimates);
  /// The image that fits all of those best. A pixel that none has covered is NaN.
  [[nodiscard]] Array stitched() const;

 private:
  const Planes& image_;
  const DataSettings& settings_;
  PatchExtractor extractor_{settings_};
  std::vector<int> tops_;
  std::vector<int> lefts_;
  int64_t first_ = 0;
  std::vector<PatchExtractor::Levels> levels_;
  std::vector<double> sums_;
  std::vector<double> weights_;
};

}  // namespace evs
