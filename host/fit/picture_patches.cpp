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

PicturePatches::PicturePatches(const Planes& image, const DataSettings& settings, int stride,
                               bool to_edges)
    : image_(image), settings_(settings) {
  if (stride < 1) throw InputError(fmt::format("the stride must be 1 or more, not {}", stride));
  tops_ = places_along(image[0].rows(), settings.patch_size, stride, to_edges);
  lefts_ = places_along(image[0].cols(), settings.patch_size, stride, to_edges);
  if (!tops_.empty() && !lefts_.empty()) return;
  throw InputError(
      fmt::format("the prepared picture has {0} x {1} pixels, too few for a patch of {2} x {2}",
                  image[0].cols(), image[0].rows(), settings.patch_size));
}

Array PicturePatches::cut(int64_t first, int64_t count) {
  Array patches(settings_.input().rows(count));
  first_ = first;
  levels_.clear();
  for (int64_t i = first; i < first + count; ++i) {
    const std::span<float> patch = patches.row(i - first);
    extractor_.copy_out(patch, image_, lefts_[i % columns()], tops_[i / columns()]);
    levels_.push_back(extractor_.normalize_anyway(patch));
  }
  transform_patches(patches, settings_);
  return patches;
}

void PicturePatches::lay_back(const Array& estimates) {
  const int size = settings_.patch_size;
  const std::vector<float> window = patch_window(settings_);
  const double gain = settings_.scale * settings_.whitening_gain;
  const int64_t height = image_[0].rows();
  const int64_t width = image_[0].cols();
  sums_.resize(image_.size() * height * width);
  weights_.resize(sums_.size());
  for (int i = 0; i < estimates.rows(); ++i) {
    const auto [offset, divisor, compression] = levels_[i];
    if (std::isnan(estimates.row(i)[0] + offset)) continue;  // it has a transparent pixel
    const int64_t corner =
        tops_[(first_ + i) / columns()] * width + lefts_[(first_ + i) % columns()];
    for (int64_t line = 0; line < std::ssize(image_) * size; ++line) {
      const auto values = estimates.row(i).subspan(line * size, size);
      const auto shares = std::span(window).subspan(line % size * size, size);
      int64_t pixel = corner + (line / size * height + line % size) * width;
      for (int x = 0; x < size; ++x, ++pixel) {
        double windowed = values[x] * divisor / gain + shares[x] * offset;
        if (compression.strength > 0 && shares[x] > 0)
          windowed = shares[x] * compression.inverse(windowed / shares[x]);
        sums_[pixel] += shares[x] * windowed;
        weights_[pixel] += shares[x] * shares[x];
      }
    }
  }
}

Array PicturePatches::stitched() const {
  Array image = stacked(image_);
  std::ranges::transform(sums_, weights_, image.values.begin(), [](double sum, double weight) {
    return static_cast<float>(sum / weight);
  });
  return image;
}

}  // namespace evs
