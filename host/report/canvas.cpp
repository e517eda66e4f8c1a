#include "host/report/canvas.h"

#include <gif_lib.h>
#include <png.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <utility>

namespace evs {
namespace {

/// Levels of red, green and blue in a GIF's palette. Odd numbers keep mid-grey grey.
constexpr std::array kPaletteLevels{7, 7, 5};

std::array<GifColorType, 256> palette_for(int colours) {
  std::array<GifColorType, 256> palette{};
  for (int index = 0; GifColorType& entry : palette) {
    int rest = index++;
    const auto next = [&](int levels) {
      return static_cast<GifByteType>(
          colours == 1 ? rest : std::exchange(rest, rest / levels) % levels * 255 / (levels - 1));
    };
    entry = {next(kPaletteLevels[0]), next(kPaletteLevels[1]), next(kPaletteLevels[2])};
  }
  return palette;
}

std::vector<GifPixelType> palette_indices(const Canvas& canvas) {
  if (canvas.colours == 1) return canvas.pixels;
  std::vector<GifPixelType> indices(canvas.pixels.size() / 3);
  for (size_t i = 0; i < indices.size(); ++i) {
    for (const size_t colour : {2, 1, 0}) {
      const int levels = kPaletteLevels[colour];
      indices[i] = indices[i] * levels + (canvas.pixels[3 * i + colour] * (levels - 1) + 127) / 255;
    }
  }
  return indices;
}

void require_written(bool written) {
  if (!written) throw std::runtime_error("cannot make a GIF");
}

void start_animation(GifFileType* gif, const Canvas& canvas) {
  std::array palette = palette_for(canvas.colours);
  const ColorMapObject map{
      .ColorCount = palette.size(), .BitsPerPixel = 8, .Colors = palette.data()};
  constexpr std::string_view kLooping = "NETSCAPE2.0";
  constexpr std::array<uint8_t, 3> kForEver{1, 0, 0};
  EGifSetGifVersion(gif, true);
  require_written(EGifPutScreenDesc(gif, canvas.width, canvas.height, 8, 0, &map) == GIF_OK &&
                  EGifPutExtensionLeader(gif, APPLICATION_EXT_FUNC_CODE) == GIF_OK &&
                  EGifPutExtensionBlock(gif, kLooping.size(), kLooping.data()) == GIF_OK &&
                  EGifPutExtensionBlock(gif, kForEver.size(), kForEver.data()) == GIF_OK &&
                  EGifPutExtensionTrailer(gif) == GIF_OK);
}

void add_to_animation(GifFileType* gif, const Canvas& canvas, int centiseconds) {
  const GraphicsControlBlock control{.DelayTime = centiseconds,
                                     .TransparentColor = NO_TRANSPARENT_COLOR};
  std::array<GifByteType, 4> block{};
  EGifGCBToExtension(&control, block.data());
  std::vector<GifPixelType> indices = palette_indices(canvas);
  require_written(
      EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, block.size(), block.data()) == GIF_OK &&
      EGifPutImageDesc(gif, 0, 0, canvas.width, canvas.height, false, nullptr) == GIF_OK &&
      EGifPutLine(gif, indices.data(), static_cast<int>(indices.size())) == GIF_OK);
}

}  // namespace

void Canvas::fill(const Box& box, std::array<uint8_t, 3> colour) {
  for (int64_t y = box.top; y < box.top + box.height; ++y) {
    uint8_t* out = &pixels[(y * width + box.left) * colours];
    if (colours == 1) std::fill_n(out, box.width, colour[0]);
    for (int x = 0; colours > 1 && x < box.width; ++x) out = std::ranges::copy(colour, out).out;
  }
}

std::string to_png(const Canvas& canvas) {
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(canvas.width),
                  .height = static_cast<png_uint_32>(canvas.height),
                  .format = canvas.colours == 1 ? png_uint_32{PNG_FORMAT_GRAY} : PNG_FORMAT_RGB,
                  .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string png(size, '\0');
  if (png_image_write_to_memory(&image, png.data(), &size, 0, canvas.pixels.data(), 0, nullptr) ==
      0)
    throw std::runtime_error(std::string("cannot make a PNG: ") + image.message);
  png.resize(size);
  return png;
}

std::string to_gif(int frames, const std::function<Canvas(int frame)>& draw) {
  std::string bytes;
  const auto append = [](GifFileType* gif, const GifByteType* data, int size) {
    static_cast<std::string*>(gif->UserData)->append(data, data + size);
    return size;
  };
  const auto finish = [](GifFileType* gif) { EGifCloseFile(gif, nullptr); };
  std::unique_ptr<GifFileType, decltype(finish)> gif(EGifOpen(&bytes, append, nullptr));
  require_written(gif != nullptr);
  for (int frame = 0; frame < frames; ++frame) {
    const Canvas canvas = draw(frame);
    if (frame == 0) start_animation(gif.get(), canvas);
    add_to_animation(gif.get(), canvas, frame + 1 < frames ? 20 : 70);
  }
  gif.reset();
  return bytes;
}

}  // namespace evs
