#include "host/io/pictures/light.h"

#include "host/io/pictures/colour_profile.h"

namespace evs {
namespace {

using Plane = std::vector<float>;

/// Gives a picture's rows as planes of linear light: one for grey, or red, green and blue.
class LinearRows {
 public:
  LinearRows(const Picture& picture, Transfer transfer)
      : picture_(picture),
        samples_(upright(picture).permuted({0, 2, 1})),
        width_(samples_.shape()[2]) {
    choose_curve(picture.calibrated ? Transfer::kLinear : transfer);
    by_pixel_ = picture.colours == 4 || (profile_ && !profile_->has_curves());
    planes_.resize(by_pixel_ ? 3 : picture.colours, Plane(width_));
    if (by_pixel_) return;
    if (profile_ && picture.colours == 3) matrix_ = profile_->matrix();
    fill_tables();
  }

  [[nodiscard]] const ArrayView& samples() const {
    return samples_;
  }  ///< [height, channels, width]
  [[nodiscard]] Curve curve() const { return curve_; }
  [[nodiscard]] bool profile_unusable() const { return profile_unusable_; }

  const std::vector<Plane>& row(int64_t y) {
    if (by_pixel_) {
      convert_pixels(y);
      return planes_;
    }
    for (int channel = 0; channel < picture_.colours; ++channel) apply_curve(y, channel);
    if (matrix_) apply_matrix(*matrix_);
    return planes_;
  }

 private:
  void choose_curve(Transfer transfer) {
    const ColourTags& tags = picture_.tags;
    bool srgb = transfer == Transfer::kAuto ? picture_.usually_srgb || tags.srgb
                                            : transfer == Transfer::kSrgb;
    if (transfer == Transfer::kAuto && !tags.profile.empty()) {
      profile_ = ColourProfile::read(tags.profile, picture_.colours);
      profile_unusable_ = !profile_;
    }
    if (profile_ && profile_->is_srgb()) {
      profile_.reset();
      srgb = true;
    } else if (transfer == Transfer::kAuto && !profile_ && !tags.srgb && tags.gamma > 0) {
      // A gamma of 2.2 is how programs say sRGB to readers that do not know it.
      srgb = std::abs(tags.gamma - 2.2) < 0.03;
      if (!srgb) gamma_ = tags.gamma;
    }
    curve_ = srgb ? Curve::kSrgb : Curve::kLinear;
    if (profile_ || gamma_ != 1) curve_ = Curve::kOwn;
  }

  [[nodiscard]] double fraction(double value) const {
    return (picture_.inverted ? picture_.white - value : value) / picture_.white;
  }

  [[nodiscard]] float linear(int channel, double share) const {
    if (curve_ == Curve::kOwn)
      share = profile_ ? profile_->curve(picture_.colours == 1 ? 1 : channel, share)
                       : std::pow(share, gamma_);
    return static_cast<float>(curve_ == Curve::kSrgb ? srgb_to_linear(share) : share);
  }

  void fill_tables() {
    const Element element = samples_.element();
    const size_t entries = element == Element::kUint8 ? 256 : 65536;
    if ((element != Element::kUint8 && element != Element::kUint16) ||
        value_count(samples_.shape()) < static_cast<double>(entries))
      return;
    tables_.resize(profile_ ? picture_.colours : 1, Plane(entries));
    for (int channel = 0; channel < std::ssize(tables_); ++channel) {
      for (size_t value = 0; value < entries; ++value)
        tables_[channel][value] = linear(channel, fraction(static_cast<double>(value)));
    }
  }

  void apply_curve(int64_t y, int channel) {
    Plane& plane = planes_[channel];
    if (!tables_.empty()) {
      const Plane& table = tables_[channel % tables_.size()];
      samples_.read_line({y, channel}, plane);
      for (float& value : plane) value = table[static_cast<int>(value)];
      return;
    }
    samples_.read_line({y, channel}, line_);
    for (int64_t x = 0; x < width_; ++x) {
      const float light = linear(channel, fraction(line_[x]));
      plane[x] = std::isfinite(light) ? light : NAN;
    }
  }

  void apply_matrix(const ColourMatrix& matrix) {
    for (int64_t x = 0; x < width_; ++x) {
      const std::array own{planes_[0][x], planes_[1][x], planes_[2][x]};
      for (int i = 0; i < 3; ++i)
        planes_[i][x] = matrix[i][0] * own[0] + matrix[i][1] * own[1] + matrix[i][2] * own[2];
    }
  }

  /// For inks, and for profiles that are tables of colours.
  void convert_pixels(int64_t y) {
    const int colours = picture_.colours;
    Plane values(width_ * colours);
    for (int channel = 0; channel < colours; ++channel) {
      samples_.read_line({y, channel}, line_);
      for (int64_t x = 0; x < width_; ++x)
        values[x * colours + channel] = static_cast<float>(fraction(line_[x]));
    }
    Plane light(width_ * 3);
    if (profile_) profile_->convert(values, light);
    for (int64_t x = 0; x < width_; ++x) {
      for (int i = 0; i < 3; ++i) {
        planes_[i][x] = profile_ ? light[3 * x + i]
                                 : linear(i, (1 - values[4 * x + i]) * (1 - values[4 * x + 3]));
      }
    }
  }

  const Picture& picture_;
  ArrayView samples_;
  int64_t width_;
  Curve curve_ = Curve::kLinear;
  double gamma_ = 1;
  std::optional<ColourProfile> profile_;
  std::optional<ColourMatrix> matrix_;
  bool profile_unusable_ = false;
  bool by_pixel_ = false;
  std::vector<Plane> tables_;
  std::vector<Plane> planes_;
  std::vector<double> line_ = std::vector<double>(width_);
};

void add_luminance(std::span<float> out, const std::vector<Plane>& rgb) {
  for (size_t channel = 0; channel < rgb.size(); ++channel) {
    const float weight = kLuminanceFromRgb[channel];
    const float* light = rgb[channel].data();
#pragma omp simd
    for (size_t x = 0; x < out.size(); ++x) out[x] += weight * light[x];
  }
}

}  // namespace

Image light_of(const Picture& picture, Transfer transfer, int colours) {
  LinearRows rows(picture, transfer);
  const Shape& shape = rows.samples().shape();
  Image image{Planes(colours), rows.curve(), rows.profile_unusable(), picture.has_more};
  for (Array& plane : image.light) plane = Array({shape[0], shape[2]});
  Plane alpha(shape[1] > picture.colours ? shape[2] : 0);
  for (int64_t y = 0; y < shape[0]; ++y) {
    const std::vector<Plane>& planes = rows.row(y);
    if (!alpha.empty()) rows.samples().read_line({y, picture.colours}, alpha);
    for (int colour = 0; colour < colours; ++colour) {
      const std::span<float> out = image.light[colour].row(y);
      if (colours < std::ssize(planes)) {
        add_luminance(out, planes);
      } else {
        std::ranges::copy(planes[colour % planes.size()], out.begin());
      }
      for (size_t x = 0; x < alpha.size(); ++x) {
        if (alpha[x] == 0) out[x] = NAN;  // its colour means nothing
      }
    }
  }
  return image;
}

}  // namespace evs
