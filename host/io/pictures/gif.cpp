#include <gif_lib.h>

#include <array>

#include "host/base/memory.h"
#include "host/io/pictures/decoders.h"

namespace evs {
namespace {

using Rgba = std::array<uint8_t, 4>;
void close_gif(GifFileType* gif) { DGifCloseFile(gif, nullptr); }
using Gif = std::unique_ptr<GifFileType, decltype(&close_gif)>;

Gif read_gif(const fs::path& path) {
  int error = 0;
  Gif gif(DGifOpenFileName(path.c_str(), &error), close_gif);
  if (gif) require_picture_size(gif->SWidth, gif->SHeight);
  if (gif && DGifSlurp(gif.get()) == GIF_OK && gif->ImageCount > 0) return gif;
  const char* cause = GifErrorString(gif ? gif->Error : error);
  fail_as_damaged(cause != nullptr ? cause : "it has no picture");
}

/// Calls visit(the canvas's pixel, the frame's colour index) over the part that a frame covers.
template <class Visit>
void over_frame(const GifFileType& gif, const SavedImage& frame, std::vector<Rgba>& canvas,
                const Visit& visit) {
  const GifImageDesc& box = frame.ImageDesc;
  for (int64_t y = 0; y < std::min(box.Height, gif.SHeight - box.Top); ++y) {
    for (int64_t x = 0; x < std::min(box.Width, gif.SWidth - box.Left); ++x)
      visit(canvas[(box.Top + y) * gif.SWidth + box.Left + x], frame.RasterBits[y * box.Width + x]);
  }
}

/// Each frame holds only what has changed, and is painted over the last.
std::vector<ArrayView> decode_frames(const fs::path& path) {
  const Gif gif = read_gif(path);
  const Shape shape{gif->SHeight, gif->SWidth, 4};
  require_host_memory(gif->ImageCount * value_count(shape), "its frames");
  std::vector<Rgba> canvas(shape[0] * shape[1]);
  std::vector<ArrayView> frames;
  for (int i = 0; i < gif->ImageCount; ++i) {
    const SavedImage& frame = gif->SavedImages[i];
    const ColorMapObject* palette =
        frame.ImageDesc.ColorMap != nullptr ? frame.ImageDesc.ColorMap : gif->SColorMap;
    if (palette == nullptr) fail_as_damaged("it has no palette");
    GraphicsControlBlock control{};
    DGifSavedExtensionToGCB(gif.get(), i, &control);
    std::vector<Rgba> painted = canvas;
    over_frame(*gif, frame, painted, [&](Rgba& pixel, int index) {
      if (index == control.TransparentColor || index >= palette->ColorCount) return;
      const GifColorType& colour = palette->Colors[index];
      pixel = {colour.Red, colour.Green, colour.Blue, 255};
    });
    if (control.DisposalMode != DISPOSE_PREVIOUS) canvas = painted;
    if (control.DisposalMode == DISPOSE_BACKGROUND)
      over_frame(*gif, frame, canvas, [](Rgba& pixel, int /*index*/) { pixel = {}; });
    frames.push_back(ArrayView::of(std::move(painted), Element::kUint8, shape));
  }
  return frames;
}

}  // namespace

ImageStack open_gif(const fs::path& path) {
  const int count = read_gif(path)->ImageCount;
  return {path, count, [path, count](int page, UnpackedFiles& unpacked) {
            const auto decode = [&] { return decode_frames(path); };
            return Picture{count == 1 ? decode().front() : unpacked.get(path, page, decode), 3};
          }};
}

}  // namespace evs
