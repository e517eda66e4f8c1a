#include <png.h>

#include "evs/error.h"
#include "host/data/formats/raster.h"

namespace evs {
namespace {

class PngReader {
 public:
  PngReader()
      // libpng's error handler must not return. Its frames have unwind tables, so it may throw.
      : png_(png_create_read_struct(
            PNG_LIBPNG_VER_STRING, nullptr,
            [](png_structp, const char* message) {
              throw InputError(std::string("it is damaged or cut off: ") + message);
            },
            [](png_structp, const char*) {})),
        info_(png_create_info_struct(png_)) {}
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  Image read(std::FILE* file, Transfer transfer) {
    png_init_io(png_, file);
    png_read_info(png_, info_);
    png_set_expand(png_);  // palettes, grey below 8 bits, and transparent colours
    png_set_swap(png_);
    png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const RasterFormat format{png_get_image_width(png_, info_), png_get_image_height(png_, info_),
                              png_get_bit_depth(png_, info_), png_get_channels(png_, info_) >= 3};
    Raster raster(format, transfer);
    if (format.bits == 16) {
      read_rows<uint16_t>(raster, format);
    } else {
      read_rows<uint8_t>(raster, format);
    }
    return raster.finish();
  }

 private:
  template <class T>
  void read_rows(Raster& raster, const RasterFormat& format) {
    const int channels = png_get_channels(png_, info_);
    const int64_t pitch = format.width * channels;
    std::vector<T> samples(format.height * pitch);  // an interlaced file fills rows in passes
    std::vector<png_bytep> rows(format.height);
    for (int64_t y = 0; y < format.height; ++y)
      rows[y] = reinterpret_cast<png_bytep>(&samples[y * pitch]);
    png_read_image(png_, rows.data());
    for (int64_t y = 0; y < format.height; ++y) {
      raster.add_row(y, &samples[y * pitch], channels, std::numeric_limits<T>::max());
    }
  }

  png_structp png_;
  png_infop info_;
};

}  // namespace

Image read_png(const fs::path& path, Transfer transfer) {
  return PngReader().read(open_for_reading(path).get(), transfer);
}

}  // namespace evs
