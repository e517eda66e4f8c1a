#include "host/io/pictures/tiff_file.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>

#include "host/base/memory.h"
#include "host/io/pictures/decoders.h"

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

/// Samples of other than 8, 16, 32 or 64 bits are packed from the highest bit down. Only those of
/// 24 have been put in this machine's byte order.
void unpack(const uint8_t* packed, int64_t count, int bits, bool is_signed, int64_t size,
            uint8_t* out) {
  uint64_t held = 0;
  for (int available = 0; count > 0; --count, out += size) {
    for (; available < bits; available += 8) held = held << 8U | *packed++;
    const uint64_t top =
        bits == 24 ? __builtin_bswap64(held) & ~(~uint64_t{0} >> 24U) : held << (64 - available);
    const uint64_t value =
        is_signed ? static_cast<int64_t>(top) >> (64 - bits) : top >> (64 - bits);
    available -= bits;
    std::memcpy(out, &value, size);
  }
}

}  // namespace

TiffFile::TiffFile(const fs::path& path) {
  const Handle<TIFFOpenOptions, TIFFOpenOptionsFree> options(TIFFOpenOptionsAlloc());
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keep_first_message, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keep_first_message, &warning_);
  tiff_.reset(TIFFOpenExt(path.c_str(), "r", options.get()));
  require(tiff_ != nullptr);
  error_.clear();  // libtiff calls a bad value of any tag an error, and reads on
}

void TiffFile::require(bool ok) const {
  if (!ok) fail_as_damaged(error_);
}

void TiffFile::go_to(uint64_t directory) {
  require(TIFFCurrentDirOffset(get()) == directory || TIFFSetSubDirectory(get(), directory) != 0);
  error_.clear();
}

bool TiffFile::next_directory() {
  const bool found = TIFFReadDirectory(get()) != 0;
  require(found || error_.empty());
  error_.clear();
  return found;
}

Element TiffFile::element() const {
  const auto format = field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const int depth = bits();
  if (format == SAMPLEFORMAT_IEEEFP && depth == 16) return Element::kHalf;
  if (format == SAMPLEFORMAT_IEEEFP && depth == 32) return Element::kFloat;
  if (format == SAMPLEFORMAT_IEEEFP && depth == 64) return Element::kDouble;
  const bool whole =
      format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_INT || format == SAMPLEFORMAT_VOID;
  if (!whole || (depth > 32 && depth != 64)) {
    throw InputError(
        fmt::format("its {}-bit samples are complex, or of a rare kind; save it with 16-bit "
                    "integers or 32-bit floats",
                    depth));
  }
  return integer_element(std::bit_ceil((depth + 7U) / 8), format == SAMPLEFORMAT_INT);
}

void TiffFile::require_readable() const {
  require_picture_size(width(), height());
  if (const auto scheme = field<uint16_t>(TIFFTAG_COMPRESSION); TIFFIsCODECConfigured(scheme) == 0)
    throw InputError(fmt::format(
        "its compression (number {}) is not read; save it with LZW, Deflate or none", scheme));
  if (field<uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    throw InputError("it holds a volume in one directory, which is not read; save it as pages");
}

ArrayView TiffFile::read_rgba() {
  if (bits() > 8)
    throw InputError("above 8 bits, only grey, RGB and CMYK are read; save it as one of those");
  if (std::array<char, 1024> reason{}; TIFFRGBAImageOK(get(), reason.data()) == 0)
    throw InputError(
        fmt::format("its kind of colour is not read ({}); save it as grey or RGB", reason.data()));
  std::vector<uint32_t> pixels(width() * height());
  // Asking for the file's own orientation leaves the rows as stored.
  require(TIFFReadRGBAImageOriented(get(), width(), height(), pixels.data(),
                                    field<uint16_t>(TIFFTAG_ORIENTATION),
                                    /*stop_on_error=*/1) != 0);
  return ArrayView::of(std::move(pixels), Element::kUint8, {height(), width(), 4});
}

void TiffFile::read_block(std::span<uint8_t> block, int64_t x, int64_t y, int plane) {
  const tmsize_t bytes = std::ssize(block);
  require(
      (TIFFIsTiled(get()) != 0
           ? TIFFReadEncodedTile(get(), TIFFComputeTile(get(), x, y, 0, plane), block.data(), bytes)
           : TIFFReadEncodedStrip(get(), TIFFComputeStrip(get(), y, plane), block.data(), bytes)) >
      0);
}

/// A strip is read as a tile of the full width.
ArrayView TiffFile::read_samples() {
  const bool tiled = TIFFIsTiled(get()) != 0;
  const bool planar = field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const Shape shape{planar ? channels() : 1, height(), width(), planar ? 1 : channels()};
  const int64_t across = tiled ? field<uint32_t>(TIFFTAG_TILEWIDTH) : shape[2];
  const int64_t down = tiled ? field<uint32_t>(TIFFTAG_TILELENGTH)
                             : std::min<int64_t>(field<uint32_t>(TIFFTAG_ROWSPERSTRIP), shape[1]);
  const int64_t size = size_of(element());
  const int depth = bits();
  const bool is_signed = field<uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_INT;
  if (across < 1 || down < 1) fail_as_damaged("its tiles have no size");
  require_picture_size(across, down);
  require_host_memory(
      (value_count(shape) + value_count({across, down, shape[3]})) * static_cast<double>(size),
      "its samples");

  const int64_t pitch = (across * shape[3] * depth + 7) / 8;
  std::vector<uint8_t> block(pitch * down);
  std::vector<uint8_t> all(static_cast<int64_t>(value_count(shape)) * size);
  const auto place = [&](int plane, int64_t x, int64_t y) {
    read_block(block, x, y, plane);
    const int64_t count = std::min(across, shape[2] - x) * shape[3];
    for (int64_t row = 0; row < std::min(down, shape[1] - y); ++row) {
      uint8_t* out = &all[((plane * shape[1] + y + row) * shape[2] + x) * shape[3] * size];
      if (depth == 8 * size) {
        std::memcpy(out, &block[row * pitch], count * size);
      } else {
        unpack(&block[row * pitch], count, depth, is_signed, size, out);
      }
    }
  };
  for (int plane = 0; plane < shape[0]; ++plane) {
    for (int64_t y = 0; y < shape[1]; y += down) {
      for (int64_t x = 0; x < shape[2]; x += across) place(plane, x, y);
    }
  }
  return ArrayView::of(std::move(all), element(), shape).permuted({1, 2, planar ? 0 : 3});
}

}  // namespace evs
