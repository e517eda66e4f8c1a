#pragma once

#include <tiffio.h>

#include "host/io/array_view.h"

namespace evs {

/// A TIFF that is open at one of its directories. It throws InputError, with the cause alone.
class TiffFile {
 public:
  explicit TiffFile(const fs::path& path);
  TiffFile(const TiffFile&) = delete;  // libtiff holds the address of its messages
  TiffFile& operator=(const TiffFile&) = delete;

  /// To the directory at that offset.
  void go_to(uint64_t directory);
  /// False if this was the last.
  bool next_directory();
  [[nodiscard]] TIFF* get() const { return tiff_.get(); }

  template <class T>
  [[nodiscard]] T field(uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(tiff_.get(), tag, &value);
    return value;
  }
  [[nodiscard]] int64_t width() const { return field<uint32_t>(TIFFTAG_IMAGEWIDTH); }
  [[nodiscard]] int64_t height() const { return field<uint32_t>(TIFFTAG_IMAGELENGTH); }
  [[nodiscard]] int bits() const { return field<uint16_t>(TIFFTAG_BITSPERSAMPLE); }
  [[nodiscard]] int channels() const { return field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL); }
  /// The type that holds a sample once it is unpacked.
  [[nodiscard]] Element element() const;
  void require_readable() const;

  /// These give [height, width, channels].
  ArrayView read_samples();
  /// For palettes, YCbCr and the like, which libtiff turns into 8-bit RGBA.
  ArrayView read_rgba();

 private:
  void require(bool ok) const;
  void read_block(std::span<uint8_t> block, int64_t x, int64_t y, int plane);

  std::string error_;
  std::string warning_;  // kept from the terminal: unknown tags are common and harmless
  Handle<TIFF, TIFFClose> tiff_;
};

}  // namespace evs
