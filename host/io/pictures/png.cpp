#include <png.h>

#include "host/io/pictures/decoders.h"

namespace evs {
namespace {

class PngReader {
 public:
  PngReader()
      // libpng's error handler must not return. Its frames have unwind tables, so it may throw.
      : png_(png_create_read_struct(
            PNG_LIBPNG_VER_STRING, nullptr,
            [](png_structp, const char* message) { fail_as_damaged(message); },
            [](png_structp, const char*) {})),
        info_(png_create_info_struct(png_)) {}
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  Picture read(std::FILE* file) {
    png_init_io(png_, file);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_ALWAYS,
                                reinterpret_cast<png_const_bytep>("acTL"), 1);
    png_read_info(png_, info_);
    png_unknown_chunkp animation = nullptr;
    const bool animated = png_get_unknown_chunks(png_, info_, &animation) > 0;
    const int64_t width = png_get_image_width(png_, info_);
    const int64_t height = png_get_image_height(png_, info_);
    require_picture_size(width, height);
    const ColourTags tags = colour_tags();
    png_set_expand(png_);  // palettes, grey below 8 bits, and transparent colours
    png_set_swap(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);

    const size_t pitch = png_get_rowbytes(png_, info_);
    std::vector<uint8_t> bytes(height * pitch);
    std::vector<png_bytep> rows(height);
    for (int64_t y = 0; y < height; ++y) rows[y] = &bytes[y * pitch];
    png_read_image(png_, rows.data());
    const int channels = png_get_channels(png_, info_);
    const bool deep = png_get_bit_depth(png_, info_) == 16;
    return {.samples = ArrayView::of(std::move(bytes), deep ? Element::kUint16 : Element::kUint8,
                                     {height, width, channels}),
            .colours = channels >= 3 ? 3 : 1,
            .white = deep ? 65535.0 : 255.0,
            .usually_srgb = !deep,
            .tags = tags,
            .has_more = animated,
            .orientation = orientation()};
  }

 private:
  [[nodiscard]] ColourTags colour_tags() const {
    ColourTags tags{.srgb = png_get_valid(png_, info_, PNG_INFO_sRGB) != 0};
    if (double inverse = 0; png_get_gAMA(png_, info_, &inverse) != 0) tags.gamma = 1 / inverse;
    png_charp name = nullptr;
    png_bytep profile = nullptr;
    png_uint_32 length = 0;
    if (int method = 0; png_get_iCCP(png_, info_, &name, &method, &profile, &length) != 0)
      tags.profile.assign(profile, profile + length);
    return tags;
  }

  /// The Exif block may follow the pixels. Damage after them takes nothing from the picture.
  int orientation() try {
    if (png_get_valid(png_, info_, PNG_INFO_eXIf) == 0) png_read_end(png_, info_);
    png_bytep exif = nullptr;
    png_uint_32 length = 0;
    png_get_eXIf_1(png_, info_, &length, &exif);
    return exif_orientation({reinterpret_cast<const char*>(exif), length});
  } catch (const InputError&) {
    return 1;
  }

  png_structp png_;
  png_infop info_;
};

}  // namespace

Picture read_png(const fs::path& path) { return PngReader().read(open_for_reading(path).get()); }

}  // namespace evs
