#pragma once

#include <span>

#include "evs/array.h"
#include "host/data/data_settings.h"

namespace evs {

/// A Gaussian over a patch, with a peak of 1; all ones if `sigma` is 0.
std::vector<float> gaussian_window(int size, double sigma);
inline std::vector<float> patch_window(const DataSettings& settings) {
  return gaussian_window(settings.patch_size, settings.window);
}

/// Cuts patches out of images and normalises them.
class PatchExtractor {
 public:
  /// A normalised patch is window * (pixels - offset) / divisor.
  struct Levels {
    double offset = 0;
    double divisor = 1;
  };

  explicit PatchExtractor(const DataSettings& settings);

  /// False if the patch lies outside the image, has a pixel that is not a number, or is flat. A
  /// sequence's first patch must also reach data.min_contrast.
  bool cut(std::span<float> patch, const Array& image, int x, int y, bool first) const;
  /// Cuts any patch that lies inside the image. One with no level to divide by becomes zeros.
  Levels cut_anyway(std::span<float> patch, const Array& image, int x, int y) const;

 private:
  struct Moments {
    double mean = 0;
    double deviation = 0;
    float peak = 0;
    bool varies = false;
  };

  Moments copy_out(std::span<float> patch, const Array& image, int x, int y) const;
  [[nodiscard]] Levels levels_of(const Moments& moments) const;
  void normalize(std::span<float> patch, const Levels& levels) const;

  int size_;
  double min_contrast_;
  bool divided_;
  bool centred_;
  bool standardized_;
  std::vector<float> window_;
};

}  // namespace evs
