#include "host/data/formats/raster.h"

#include <fmt/format.h>

#include <array>

#include "evs/error.h"

namespace evs {
namespace {

constexpr int64_t kMostPixels = int64_t{1} << 28;

Array upright(Array stored, int orientation) {
  if (orientation < 2 || orientation > 8) return stored;
  const bool transposed = orientation >= 5;
  const bool flip_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool flip_y = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  const int64_t height = stored.rows();
  const int64_t width = stored.cols();
  Array turned(transposed ? Shape{width, height} : Shape{height, width});
  for (int64_t y = 0; y < height; ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const int64_t from = (flip_y ? height - 1 - y : y) * width + (flip_x ? width - 1 - x : x);
      turned.values[transposed ? x * height + y : y * width + x] = stored.values[from];
    }
  }
  return turned;
}

}  // namespace

Raster::Raster(const RasterFormat& format, Transfer transfer)
    : format_(format),
      srgb_(transfer == Transfer::kAuto ? format.bits <= 8 : transfer == Transfer::kSrgb) {
  if (format.width > kMostPixels || format.width * format.height > kMostPixels) {
    throw InputError(fmt::format("it has {} x {} pixels, and the limit is {} in all", format.width,
                                 format.height, kMostPixels));
  }
  luminance_ = Array({format.height, format.width});
}

Image Raster::finish() { return {upright(std::move(luminance_), format_.orientation), srgb_}; }

float Raster::channel_weight(int channel) const {
  constexpr std::array kRec709{0.2126F, 0.7152F, 0.0722F};
  return format_.color ? kRec709.at(channel) : 1.0F;
}

float Raster::linear(double value) const {
  if (!srgb_) return static_cast<float>(value);
  return static_cast<float>(value <= 0.04045 ? value / 12.92
                                             : std::pow((value + 0.055) / 1.055, 2.4));
}

const std::vector<float>& Raster::linear_table(int full) {
  for (auto value = static_cast<int>(table_.size()); value <= full; ++value) {
    table_.push_back(linear(static_cast<double>(value) / full));
  }
  return table_;
}

}  // namespace evs
