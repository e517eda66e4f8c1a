#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace evs {

/// From a file's three channels, each linear in light, to linear sRGB: row i gives channel i.
using ColourMatrix = std::array<std::array<float, 3>, 3>;

double srgb_to_linear(double value);

/// An ICC profile, read by Little CMS.
class ColourProfile {
 public:
  /// Nothing if it is damaged, or is not for a picture of that many colours.
  static std::optional<ColourProfile> read(const std::string& bytes, int colours);

  /// Whether it gives what sRGB does, to within the rounding of such profiles.
  [[nodiscard]] bool is_srgb() const;

  /// Most profiles are a curve for each channel and a matrix, which are far faster than convert().
  [[nodiscard]] bool has_curves() const { return curves_[0] != nullptr; }
  [[nodiscard]] double curve(int channel, double value) const;
  [[nodiscard]] ColourMatrix matrix() const;

  /// From interleaved values of 0 to 1, to interleaved linear sRGB.
  void convert(std::span<const float> values, std::span<float> light) const;

 private:
  std::shared_ptr<void> profile_;
  std::shared_ptr<void> transform_;
  int channels_ = 3;
  std::array<const void*, 3> curves_{};  ///< the profile owns them
};

}  // namespace evs
