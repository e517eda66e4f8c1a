#include "host/fit/picture_patches.h"

#include <fmt/format.h>

#include "host/data/ready_patches.h"

namespace evs {
namespace {

std::vector<int> places_along(int length, int size, int stride, bool to_edge) {
  std::vector<int> places;
  for (int64_t place = 0; place + size <= length; place += stride)
    places.push_back(static_cast<int>(place));
  if (to_edge && !places.empty() && places.back() + size < length) places.push_back(length - size);
  return places;
}

}  // namespace

PicturePatches::PicturePatches(const Array& image, const DataSettings& settings, int stride,
                               bool to_edges)
    : image_(image), settings_(settings) {
  if (stride < 1) throw InputError(fmt::format("the stride must be 1 or more, not {}", stride));
  tops_ = places_along(image.rows(), settings.patch_size, stride, to_edges);
  lefts_ = places_along(image.cols(), settings.patch_size, stride, to_edges);
  if (!tops_.empty() && !lefts_.empty()) return;
  throw InputError(
      fmt::format("the prepared picture has {0} x {1} pixels, too few for a patch of {2} x {2}",
                  image.cols(), image.rows(), settings.patch_size));
}

Array PicturePatches::cut(int64_t first, int64_t count) {
  Array patches({count, settings_.patch_size, settings_.patch_size});
  first_ = first;
  levels_.clear();
  for (int64_t i = first; i < first + count; ++i)
    levels_.push_back(extractor_.cut_anyway(patches.row(i - first), image_, lefts_[i % columns()],
                                            tops_[i / columns()]));
  transform_patches(patches, settings_);
  return patches;
}

void PicturePatches::lay_back(const Array& estimates) {
  const int size = settings_.patch_size;
  const std::vector<float> window = patch_window(settings_);
  const double gain = settings_.scale * settings_.whitening_gain;
  sums_.resize(image_.values.size());
  weights_.resize(image_.values.size());
  for (int i = 0; i < estimates.rows(); ++i) {
    const auto patch = estimates.row(i);
    const auto [offset, divisor, compression] = levels_[i];
    if (std::isnan(patch[0] + offset)) continue;  // it has a transparent pixel
    const int64_t corner =
        int64_t{tops_[(first_ + i) / columns()]} * image_.cols() + lefts_[(first_ + i) % columns()];
    for (int y = 0, at = 0; y < size; ++y) {
      for (int64_t pixel = corner + y * image_.shape[1]; at < (y + 1) * size; ++at, ++pixel) {
        double windowed = patch[at] * divisor / gain + window[at] * offset;
        if (compression.strength > 0 && window[at] > 0)
          windowed = window[at] * compression.inverse(windowed / window[at]);
        sums_[pixel] += window[at] * windowed;
        weights_[pixel] += window[at] * window[at];
      }
    }
  }
}

Array PicturePatches::stitched() const {
  Array image(image_.shape);
  std::ranges::transform(sums_, weights_, image.values.begin(), [](double sum, double weight) {
    return static_cast<float>(sum / weight);
  });
  return image;
}

}  // namespace evs
