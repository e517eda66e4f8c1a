#include <fmt/format.h>
#include <tiffio.h>

#include <array>
#include <limits>

#include "evs/error.h"
#include "host/data/formats/raster.h"

namespace evs {
namespace {

/// The first message of a failure names its cause; later ones only follow from it.
int keep_first_message(TIFF* /*tiff*/, void* kept, const char* /*module*/, const char* format,
                       va_list arguments) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  auto& message = *static_cast<std::string*>(kept);
  if (message.empty()) message = text.data();
  return 1;
}

class TiffReader {
 public:
  explicit TiffReader(const fs::path& path) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
        TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first_message, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_first_message, &warning_);
    tiff_.reset(TIFFOpenExt(path.c_str(), "r", options.get()));
    require(tiff_ != nullptr);
  }

  /// The offsets of the directories that hold pictures, and not thumbnails or masks.
  std::vector<uint64_t> pages() {
    std::vector<uint64_t> found;
    do {
      if ((field<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) {
        found.push_back(TIFFCurrentDirOffset(tiff_.get()));
      }
    } while (TIFFReadDirectory(tiff_.get()) != 0);
    require(error_.empty());
    return found;
  }

  Image read(uint64_t offset, Transfer transfer) {
    require(TIFFSetSubDirectory(tiff_.get(), offset) != 0);
    const auto photometric = field<uint16_t>(TIFFTAG_PHOTOMETRIC);
    const bool grey =
        photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_MINISWHITE;
    format_ = {field<uint32_t>(TIFFTAG_IMAGEWIDTH), field<uint32_t>(TIFFTAG_IMAGELENGTH),
               field<uint16_t>(TIFFTAG_BITSPERSAMPLE), !grey, field<uint16_t>(TIFFTAG_ORIENTATION)};
    Raster raster(format_, transfer);
    if (format_.bits >= 8 &&
        (photometric == PHOTOMETRIC_MINISBLACK || photometric == PHOTOMETRIC_RGB)) {
      read_samples(raster);
    } else if (format_.bits <= 8) {
      read_converted(raster);
    } else {
      throw InputError("above 8 bits, only grey with black at zero and RGB can be read");
    }
    return raster.finish();
  }

 private:
  void require(bool ok) const {
    if (!ok) throw InputError("it is damaged or cut off: " + error_);
  }

  template <class T>
  [[nodiscard]] T field(uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }

  [[nodiscard]] bool has_alpha() const {
    uint16_t count = 0;
    const uint16_t* kinds = nullptr;
    TIFFGetFieldDefaulted(tiff_.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
    return count > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
  }

  /// Palettes, YCbCr and the like, which libtiff turns into 8-bit RGBA.
  void read_converted(Raster& raster) {
    std::vector<uint32_t> pixels(format_.width * format_.height);
    // Asking for the file's own orientation leaves the rows as stored.
    require(TIFFReadRGBAImageOriented(tiff_.get(), format_.width, format_.height, pixels.data(),
                                      format_.orientation, /*stop_on_error=*/1) != 0);
    for (int64_t y = 0; y < format_.height; ++y) {
      raster.add_row(y, reinterpret_cast<const uint8_t*>(&pixels[y * format_.width]), 4, 255);
    }
  }

  void read_samples(Raster& raster) {
    const auto kind = field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
    const auto is = [&](uint16_t wanted, int bits) {
      return kind == wanted && format_.bits == bits;
    };
    if (is(SAMPLEFORMAT_UINT, 8)) return read_blocks<uint8_t>(raster);
    if (is(SAMPLEFORMAT_UINT, 16)) return read_blocks<uint16_t>(raster);
    if (is(SAMPLEFORMAT_UINT, 32)) return read_blocks<uint32_t>(raster);
    if (is(SAMPLEFORMAT_INT, 16)) return read_blocks<int16_t>(raster);
    if (is(SAMPLEFORMAT_INT, 32)) return read_blocks<int32_t>(raster);
    if (is(SAMPLEFORMAT_IEEEFP, 16)) return read_blocks<_Float16>(raster);
    if (is(SAMPLEFORMAT_IEEEFP, 32)) return read_blocks<float>(raster);
    if (is(SAMPLEFORMAT_IEEEFP, 64)) return read_blocks<double>(raster);
    throw InputError(fmt::format("its kind of {}-bit sample cannot be read", format_.bits));
  }

  void read_block(std::span<std::byte> block, int64_t x, int64_t y, int plane) {
    TIFF* tiff = tiff_.get();
    const tmsize_t bytes = std::ssize(block);
    require(
        (TIFFIsTiled(tiff) != 0
             ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, x, y, 0, plane), block.data(), bytes)
             : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, y, plane), block.data(), bytes)) >
        0);
  }

  /// A strip is read as a tile of the full width.
  template <class T>
  void read_blocks(Raster& raster) {
    const bool tiled = TIFFIsTiled(tiff_.get()) != 0;
    const int64_t width = tiled ? field<uint32_t>(TIFFTAG_TILEWIDTH) : format_.width;
    const int64_t height =
        tiled ? field<uint32_t>(TIFFTAG_TILELENGTH)
              : std::min<int64_t>(field<uint32_t>(TIFFTAG_ROWSPERSTRIP), format_.height);
    const bool planar = field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    const int samples = field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
    const int colors = format_.color ? 3 : 1;
    const int used = colors + (has_alpha() ? 1 : 0);
    const int step = planar ? 1 : samples;
    const double block_size = static_cast<double>(width) * static_cast<double>(height) * step;
    if (samples < used || block_size < 1 || block_size > 0x1p30)
      throw InputError("its layout is damaged");
    const double full =
        std::is_integral_v<T> ? static_cast<double>(std::numeric_limits<T>::max()) : 1;

    std::vector<T> block(width * height * step);

    const auto add_block = [&](int64_t x, int64_t y, int channel) {
      const int64_t count = std::min(width, format_.width - x);
      for (int64_t row = 0; row < std::min(height, format_.height - y); ++row) {
        const T* first = &block[row * width * step + channel % step];
        if (channel < colors) {
          raster.add(y + row, x, count, channel, first, step, full);
        } else {
          raster.mask(y + row, x, count, first, step);
        }
      }
    };
    for (int64_t y = 0; y < format_.height; y += height) {
      for (int64_t x = 0; x < format_.width; x += width) {
        for (int channel = 0; channel < used; ++channel) {
          if (planar || channel == 0)
            read_block(std::as_writable_bytes(std::span(block)), x, y, channel);
          add_block(x, y, channel);
        }
      }
    }
  }

  std::string error_;
  std::string warning_;  // kept from the terminal: unknown tags are common and harmless
  std::unique_ptr<TIFF, decltype(&TIFFClose)> tiff_{nullptr, TIFFClose};
  RasterFormat format_;
};

}  // namespace

std::vector<ImageFile> tiff_pages(const fs::path& path) {
  std::vector<ImageFile> pages;
  for (const uint64_t offset : TiffReader(path).pages())
    pages.push_back({path, static_cast<int>(pages.size()), offset});
  return pages;
}

Image read_tiff(const ImageFile& file, Transfer transfer) {
  return TiffReader(file.path).read(file.offset, transfer);
}

}  // namespace evs
