#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "evs/array.h"
#include "host/base/shapes.h"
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

  // These two fill a patch from each of the planes in turn, and are false if it lies outside them.

  bool copy_out(std::span<float> patch, std::span<const Array> planes, int x, int y) const;
  /// For a corner that lies between pixels.
  bool interpolate(std::span<float> patch, std::span<const Array> planes, Point corner) const;

  /// Treats all of a patch's planes as one. False if it has a pixel that is not a number, or is
  /// flat. Unless it follows another in a sequence, it must also reach data.min_contrast.
  bool normalize(std::span<float> patch, bool first) const;
  /// Takes any patch. One with no level to divide by becomes zeros.
  Levels normalize_anyway(std::span<float> patch) const;

 private:
  struct Moments {
    double mean = 0;
    double deviation = 0;
    double spatial_deviation = 0;  ///< about each plane's own mean
    float peak = 0;
    bool varies = false;
  };

  [[nodiscard]] Moments moments_of(std::span<const float> patch) const;
  [[nodiscard]] Levels levels_of(const Moments& moments) const;
  /// The levels that give the compressed patch the mean and deviation that `plain` gives the patch.
  [[nodiscard]] Levels with_compression(const Levels& plain, std::span<const float> patch,
                                        const Moments& moments) const;
  void apply(std::span<float> patch, const Levels& levels) const;

  int size_;
  double min_contrast_;
  bool divided_;
  double compression_;
  bool centred_;
  bool standardized_;
  std::vector<float> window_;
};

}  // namespace evs
