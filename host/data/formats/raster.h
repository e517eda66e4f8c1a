#pragma once

#include <cstdint>
#include <vector>

#include "host/data/image.h"

namespace evs {

/// What a decoder knows about the samples that it is going to deliver.
struct RasterFormat {
  int64_t width = 0;
  int64_t height = 0;
  int bits = 8;
  bool color = false;
  int orientation = 1;  ///< the EXIF and TIFF code: 1 is upright
};

/// Turns a decoder's samples into an Image as they arrive, so only luminance is ever held whole.
class Raster {
 public:
  Raster(const RasterFormat& format, Transfer transfer);

  /// Adds `count` samples of one channel (0 for grey; red, green, blue), `step` apart, to row `y`
  /// from column `x`. `full` is the value of white.
  template <class T>
  void add(int64_t y, int64_t x, int64_t count, int channel, const T* samples, int step,
           double full) {
    float* out = &luminance_.row(y)[x];
    const float weight = channel_weight(channel);
    if constexpr (std::is_unsigned_v<T> && sizeof(T) <= 2) {
      const std::vector<float>& table = linear_table(static_cast<int>(full));
      for (int64_t i = 0; i < count; ++i) out[i] += weight * table[samples[i * step]];
    } else {
      for (int64_t i = 0; i < count; ++i) {
        out[i] += weight * linear(static_cast<double>(samples[i * step]) / full);
      }
    }
  }

  /// Marks the pixels whose alpha is zero, since their colour means nothing.
  template <class T>
  void mask(int64_t y, int64_t x, int64_t count, const T* alpha, int step) {
    for (int64_t i = 0; i < count; ++i) {
      if (alpha[i * step] == 0) luminance_.row(y)[x + i] = NAN;
    }
  }

  /// A whole row of interleaved grey or colour samples, with alpha last if there is one more.
  template <class T>
  void add_row(int64_t y, const T* samples, int channels, double full) {
    const int colors = format_.color ? 3 : 1;
    for (int c = 0; c < colors; ++c) add(y, 0, format_.width, c, samples + c, channels, full);
    if (channels > colors) mask(y, 0, format_.width, samples + colors, channels);
  }

  Image finish();

 private:
  [[nodiscard]] float channel_weight(int channel) const;
  [[nodiscard]] float linear(double value) const;
  const std::vector<float>& linear_table(int full);

  RasterFormat format_;
  bool srgb_;
  Array luminance_;
  std::vector<float> table_;
};

// The decoders throw InputError with the cause alone; read_image adds the file's name.
Image read_van_hateren(const fs::path& path);
Image read_png(const fs::path& path, Transfer transfer);
Image read_jpeg(const fs::path& path, Transfer transfer);
Image read_tiff(const ImageFile& file, Transfer transfer);
std::vector<ImageFile> tiff_pages(const fs::path& path);
Image read_matlab(const ImageFile& file, Transfer transfer);
std::vector<ImageFile> matlab_pages(const fs::path& path);

}  // namespace evs
