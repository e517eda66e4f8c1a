#include "host/data/patch_extractor.h"

namespace evs {

std::vector<float> patch_window(const DataSettings& settings) {
  const int size = settings.patch_size;
  const double sigma = settings.window;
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
      centred_(settings.normalization != Normalization::kNone &&
               settings.normalization != Normalization::kMax),
      standardized_(settings.normalization == Normalization::kStandardized),
      window_(patch_window(settings)) {}

bool PatchExtractor::cut(std::span<float> patch, const Array& image, int x, int y,
                         bool first) const {
  const int64_t width = image.shape[1];
  if (x < 0 || y < 0 || x + size_ > width || y + size_ > image.rows()) return false;
  for (int64_t row = 0; row < size_; ++row) {
    std::copy_n(&image.values[(y + row) * width + x], size_, &patch[row * size_]);
  }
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
  const double deviation = std::sqrt(std::max(squares / count - mean * mean, 0.0));
  const double level = standardized_ ? deviation : peak;
  const bool usable = divided_
                          ? peak > 0 && level > 0 && (!first || deviation >= min_contrast_ * peak)
                          : varies || !first;
  if (!usable || !std::isfinite(sum)) return false;
  for (size_t i = 0; i < patch.size(); ++i) {
    patch[i] = window_[i] *
               static_cast<float>((patch[i] - (centred_ ? mean : 0)) / (divided_ ? level : 1));
  }
  return true;
}

}  // namespace evs
