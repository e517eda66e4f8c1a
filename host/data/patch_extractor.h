#pragma once

#include <algorithm>
#include <cmath>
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
  /// A cone's response to light x is x / (1 + strength |x|).
  struct Compression {
    double strength = 0;
    double brightest = 0;  ///< of the pixels that it was chosen for

    [[nodiscard]] double of(double x) const { return x / (1 + strength * std::abs(x)); }
    /// A response may be too high for any light, so this gives at most the brightest.
    [[nodiscard]] double inverse(double response) const {
      response = std::clamp(response, -of(brightest), of(brightest));
      return response / (1 - strength * std::abs(response));
    }
  };

  /// A normalised patch is window * (compressed pixels - offset) / divisor.
  struct Levels {
    double offset = 0;
    double divisor = 1;
    Compression compression;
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
  /// The levels that give the compressed patch the mean and deviation that `plain` gives the patch.
  [[nodiscard]] Levels with_compression(const Levels& plain, std::span<const float> patch,
                                        const Moments& moments) const;
  void normalize(std::span<float> patch, const Levels& levels) const;

  int size_;
  double min_contrast_;
  bool divided_;
  double compression_;
  bool centred_;
  bool standardized_;
  std::vector<float> window_;
};

}  // namespace evs
