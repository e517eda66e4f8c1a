#include "host/data/patch_extractor.h"

#include <Eigen/Core>

namespace evs {

std::vector<float> gaussian_window(int size, double sigma) {
  std::vector<float> window;
  for (int y = 0; y < size; ++y) {
    for (int x = 0; x < size; ++x) {
      const double r = std::hypot(x - (size - 1) / 2.0, y - (size - 1) / 2.0);
      window.push_back(sigma > 0 ? static_cast<float>(std::exp(-r * r / (2 * sigma * sigma))) : 1);
    }
  }
  return window;
}

PatchExtractor::PatchExtractor(const DataSettings& settings)
    : size_(settings.patch_size),
      min_contrast_(settings.min_contrast),
      divided_(settings.needs_light()),
      compression_(divided_ ? settings.cone_compression : 0),
      centred_(settings.normalization != Normalization::kNone &&
               settings.normalization != Normalization::kMax),
      standardized_(settings.normalization == Normalization::kStandardized),
      window_(patch_window(settings)) {}

PatchExtractor::Moments PatchExtractor::copy_out(std::span<float> patch, const Array& image, int x,
                                                 int y) const {
  for (int64_t row = 0; row < size_; ++row)
    std::copy_n(&image.values[(y + row) * image.shape[1] + x], size_, &patch[row * size_]);
  double sum = 0;
  double squares = 0;
  float peak = 0;
  bool varies = false;
  for (const float value : patch) {
    sum += value;
    squares += double{value} * value;
    peak = std::max(peak, value);
    varies = varies || value != patch[0];
  }
  const auto count = static_cast<double>(patch.size());
  const double mean = sum / count;
  return {mean, std::sqrt(std::max(squares / count - mean * mean, 0.0)), peak, varies};
}

PatchExtractor::Levels PatchExtractor::levels_of(const Moments& moments) const {
  const double level = standardized_ ? moments.deviation : moments.peak;
  return {centred_ ? moments.mean : 0, divided_ ? level : 1};
}

PatchExtractor::Levels PatchExtractor::with_compression(const Levels& plain,
                                                        std::span<const float> patch,
                                                        const Moments& moments) const {
  const bool usable = moments.varies && moments.deviation > 0 && plain.divisor > 0;
  if (compression_ == 0 || !usable) return plain;
  Eigen::ArrayXd values =
      Eigen::Map<const Eigen::ArrayXf>(patch.data(), std::ssize(patch)).cast<double>();
  const Compression compression{compression_ / values.abs().mean(), values.abs().maxCoeff()};
  for (double& value : values) value = compression.of(value);
  const double shrinkage = std::sqrt((values - values.mean()).square().mean()) / moments.deviation;
  return {values.mean() - shrinkage * (moments.mean - plain.offset), shrinkage * plain.divisor,
          compression};
}

void PatchExtractor::normalize(std::span<float> patch, const Levels& levels) const {
  if (levels.compression.strength > 0) {
    for (size_t i = 0; i < patch.size(); ++i)
      patch[i] = window_[i] * static_cast<float>((levels.compression.of(patch[i]) - levels.offset) /
                                                 levels.divisor);
    return;
  }
  for (size_t i = 0; i < patch.size(); ++i)
    patch[i] = window_[i] * static_cast<float>((patch[i] - levels.offset) / levels.divisor);
}

bool PatchExtractor::cut(std::span<float> patch, const Array& image, int x, int y,
                         bool first) const {
  if (x < 0 || y < 0 || x + size_ > image.shape[1] || y + size_ > image.rows()) return false;
  const Moments m = copy_out(patch, image, x, y);
  const Levels levels = levels_of(m);
  const bool usable = divided_ ? m.peak > 0 && levels.divisor > 0 &&
                                     (!first || m.deviation >= min_contrast_ * m.peak)
                               : m.varies || !first;
  if (!usable || !std::isfinite(m.mean)) return false;
  normalize(patch, with_compression(levels, patch, m));
  return true;
}

PatchExtractor::Levels PatchExtractor::cut_anyway(std::span<float> patch, const Array& image, int x,
                                                  int y) const {
  const Moments moments = copy_out(patch, image, x, y);
  const Levels levels = with_compression(levels_of(moments), patch, moments);
  normalize(patch,
            {levels.offset, levels.divisor > 0 ? levels.divisor : INFINITY, levels.compression});
  return levels;
}

}  // namespace evs
