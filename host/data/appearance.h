#pragma once

// What a set of patches shows of how it was prepared.

#include <string>

#include "host/base/shared_array.h"

namespace evs {

struct Appearance {
  int count = 0;
  double mean = 0;
  double deviation = 0;       ///< over all pixels of all patches
  double contrast = 0;        ///< the same, about each patch's own mean
  double negative_share = 0;  ///< of the pixels
  /// The exponent with which their power falls with frequency, up to a quarter of a cycle per
  /// pixel. It is about 2 in natural scenes, and under 0.7 once they are whitened.
  double spectral_fall = 0;
  /// Whether they look like pieces of scenes, and not like gratings, bars, spots or white noise.
  bool natural = false;

  [[nodiscard]] bool is_whitened() const { return spectral_fall < 0.95; }
  [[nodiscard]] bool is_unwhitened() const { return spectral_fall > 1.25; }
  /// The share of the variance that lies in the patches' means.
  [[nodiscard]] double level_share() const {
    return 1 - contrast * contrast / (deviation * deviation);
  }
};

/// Up to `most` rows, evenly spaced.
Array spaced_rows(const SharedArray& patches, int most);

/// The root mean square of all of the patches about their own means. Rows of channels have no such
/// mean, and are taken about zero.
double contrast_of(const SharedArray& patches);

/// Of [count, ..., n, n], judged from a few thousand of them.
Appearance appearance_of(const Array& patches);

/// The exponent with which an image's power falls from 1/64 to 1/8 cycles per pixel, where neither
/// a lens nor a whitening filter cuts it off. It is NaN for an image that is flat or tiny.
double spectral_fall_of_image(const Array& image);
/// A typical scene has 1.75, and 0.15 once it is whitened. About one in 25 lies on the wrong side
/// of this.
constexpr double kFallOfWhitened = 1.05;

/// How natural patches plainly differ from those that a model learned from, as the end of the
/// sentence "They ...". It is empty if they do not, and for stimuli that are not natural.
std::string plain_difference(const Appearance& given, const Appearance& learned);

/// The ratio of the deviations, or 1 plus the shift of the mean in deviations, whichever is larger.
/// Like patches give about 1.
double scale_gap(const Appearance& given, const Appearance& learned);

/// Applies Olshausen and Field's whitening to each plane of [count, ..., n, n], with its edges
/// mirrored.
void whiten_patches(Array& patches);

}  // namespace evs
