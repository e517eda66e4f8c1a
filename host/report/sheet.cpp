#include "host/report/sheet.h"

#include <array>
#include <optional>
#include <string_view>

#include "host/base/matrix.h"
#include "host/report/canvas.h"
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

void stamp_synthetic(Canvas& canvas, int top) {
  for (int y = 0; y < std::ssize(kSyntheticWord); ++y) {
    for (int x = 0; x < std::ssize(kSyntheticWord[y]); ++x) {
      if (kSyntheticWord[y][x] == ' ') continue;
      canvas.fill({kGap + x * kWordZoom, top + 2 * kGap + y * kWordZoom, kWordZoom, kWordZoom}, {});
    }
  }
}

class SheetLayout {
 public:
  explicit SheetLayout(const Sheet& sheet) : sheet_(sheet) {}

  /// Of that frame, or else of each tile's strongest.
  [[nodiscard]] Canvas draw(std::optional<int> frame, bool synthetic) const {
    const int height = ceil_div(sheet_.tiles.rows(), columns_) * pitch_ + kGap;
    Canvas canvas(std::max(columns_ * pitch_ + kGap, synthetic ? kWordWidth : 0),
                  height + (synthetic ? kWordHeight : 0), colours_);
    for (int tile = 0; tile < sheet_.tiles.rows(); ++tile)
      draw_tile(canvas, tile, frame ? *frame : strongest_frame(tile));
    if (synthetic) stamp_synthetic(canvas, height);
    return canvas;
  }
  [[nodiscard]] SheetPicture picture(std::string bytes) const {
    return {std::move(bytes), columns_, pitch_};
  }

 private:
  static constexpr int kWidest = 1600;

  [[nodiscard]] int strongest_frame(int tile) const {
    Eigen::Index frame = 0;
    as_vector(sheet_.tiles.row(tile))
        .reshaped(Eigen::AutoSize, sheet_.frames)
        .colwise()
        .squaredNorm()
        .maxCoeff(&frame);
    return static_cast<int>(frame);
  }

  void draw_tile(Canvas& canvas, int tile, int frame) const {
    const std::vector<uint8_t> shades = shade(sheet_.tiles.row(tile), sheet_.shading);
    const int pixels = height_ * width_;
    const auto top_of = [&](int row) {
      return kGap + tile / columns_ * pitch_ + row * width_ * zoom_ / height_;
    };
    for (int i = 0; i < pixels; ++i) {
      const auto value = [&](int colour) {
        return shades[(frame * colours_ + colour % colours_) * pixels + i];
      };
      const int top = top_of(i / width_);
      canvas.fill({kGap + tile % columns_ * pitch_ + i % width_ * zoom_, top, zoom_,
                   top_of(i / width_ + 1) - top},
                  {value(0), value(1), value(2)});
    }
  }

  const Sheet& sheet_;
  int width_ = static_cast<int>(sheet_.tiles.shape.back());
  int height_ = static_cast<int>(sheet_.tiles.shape.end()[-2]);
  int colours_ = sheet_.tiles.cols() / (sheet_.frames * height_ * width_);
  int columns_ = sheet_.columns > 0 ? sheet_.columns
                                    : static_cast<int>(std::ceil(std::sqrt(sheet_.tiles.rows())));
  int zoom_ = std::max(1, std::min(sheet_.tile_pixels, kWidest / columns_) / width_);
  int pitch_ = width_ * zoom_ + kGap;
};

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
  const SheetLayout layout(sheet);
  return layout.picture(to_png(layout.draw(std::nullopt, synthetic)));
}

SheetPicture draw_animation(const Sheet& sheet, bool synthetic) {
  const SheetLayout layout(sheet);
  return layout.picture(
      to_gif(sheet.frames, [&](int frame) { return layout.draw(frame, synthetic); }));
}

}  // namespace evs
