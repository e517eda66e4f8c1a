#include "host/report/sheet.h"

#include <png.h>

#include <array>
#include <stdexcept>
#include <string_view>

#include "kernels/math/portable.h"

namespace evs {
namespace {

constexpr int kGap = 2;

constexpr std::array<std::string_view, 5> kSyntheticWord{
    " ### #   # #   # ##### #   # #### ##### ###  ###",
    "#     # #  ##  #   #   #   # #      #    #  #   ",
    " ##    #   # # #   #   ##### ###    #    #  #   ",
    "   #   #   #  ##   #   #   # #      #    #  #   ",
    "###    #   #   #   #   #   # ####   #   ###  ###"};
constexpr int kWordZoom = 2;
constexpr int kWordWidth = 48 * kWordZoom + 2 * kGap;
constexpr int kWordHeight = 5 * kWordZoom + 4 * kGap;

class Canvas {
 public:
  Canvas(int width, int height)
      : width_(width), height_(height), pixels_(int64_t{width} * height, 255) {}

  void fill_square(int left, int top, int side, uint8_t grey) {
    for (int64_t y = top; y < top + side; ++y) std::fill_n(&pixels_[y * width_ + left], side, grey);
  }

  [[nodiscard]] std::string to_png() const {
    png_image image{.version = PNG_IMAGE_VERSION,
                    .width = static_cast<png_uint_32>(width_),
                    .height = static_cast<png_uint_32>(height_),
                    .format = PNG_FORMAT_GRAY,
                    .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string png(size, '\0');
    if (png_image_write_to_memory(&image, png.data(), &size, 0, pixels_.data(), 0, nullptr) == 0) {
      throw std::runtime_error(std::string("cannot make a PNG: ") + image.message);
    }
    png.resize(size);
    return png;
  }

 private:
  int width_;
  int height_;
  std::vector<uint8_t> pixels_;
};

void stamp_synthetic(Canvas& canvas, int top) {
  for (int y = 0; y < std::ssize(kSyntheticWord); ++y) {
    for (int x = 0; x < std::ssize(kSyntheticWord[y]); ++x) {
      if (kSyntheticWord[y][x] == ' ') continue;
      canvas.fill_square(kGap + x * kWordZoom, top + 2 * kGap + y * kWordZoom, kWordZoom, 0);
    }
  }
}

}  // namespace

std::vector<uint8_t> shade(std::span<const float> tile, Shading shading) {
  double peak = 0;
  for (const double value : tile) peak = std::max(peak, std::abs(value));
  std::vector<uint8_t> greys;
  greys.reserve(tile.size());
  for (const float value : tile) {
    const double share = peak > 0 && std::isfinite(peak) ? value / peak : 0;
    greys.push_back(std::lround(255 * (shading == Shading::kSigned ? (1 + share) / 2 : share)));
  }
  return greys;
}

SheetPicture draw_sheet(const Sheet& sheet, bool synthetic) {
  const int count = sheet.tiles.rows();
  const auto n = static_cast<int>(sheet.tiles.shape[1]);
  const int columns =
      sheet.columns > 0 ? sheet.columns : static_cast<int>(std::ceil(std::sqrt(count)));
  constexpr int kWidest = 1600;
  const int zoom = std::max(1, std::min(sheet.tile_pixels, kWidest / columns) / n);
  const int pitch = n * zoom + kGap;
  const int height = ceil_div(count, columns) * pitch + kGap;
  Canvas canvas(std::max(columns * pitch + kGap, synthetic ? kWordWidth : 0),
                height + (synthetic ? kWordHeight : 0));
  for (int tile = 0; tile < count; ++tile) {
    const std::vector<uint8_t> greys = shade(sheet.tiles.row(tile), sheet.shading);
    for (int i = 0; i < n * n; ++i) {
      canvas.fill_square(kGap + tile % columns * pitch + i % n * zoom,
                         kGap + tile / columns * pitch + i / n * zoom, zoom, greys[i]);
    }
  }
  if (synthetic) stamp_synthetic(canvas, height);
  return {canvas.to_png(), columns, pitch};
}

}  // namespace evs
