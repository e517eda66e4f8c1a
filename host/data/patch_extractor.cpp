#include "host/data/patch_extractor.h"

#include "host/base/matrix.h"

namespace evs {
namespace {

/// Catmull and Rom's weights on the four pixels around a place that is `t` past the second.
Eigen::Vector4f cubic_weights(double t) {
  return (Eigen::Vector4d(t * ((2 - t) * t - 1), t * t * (3 * t - 5) + 2, t * ((4 - 3 * t) * t + 1),
                          t * t * (t - 1)) /
          2)
      .cast<float>();
}

}  // namespace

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

bool PatchExtractor::copy_out(std::span<float> patch, std::span<const Array> planes, int x,
                              int y) const {
  const Shape& shape = planes.front().shape;
  if (x < 0 || y < 0 || x + size_ > shape[1] || y + size_ > shape[0]) return false;
  auto out = patch.begin();
  for (const Array& plane : planes) {
    for (int64_t row = y; row < y + size_; ++row)
      out = std::copy_n(&plane.values[row * shape[1] + x], size_, out);
  }
  return true;
}

bool PatchExtractor::interpolate(std::span<float> patch, std::span<const Array> planes,
                                 Point corner) const {
  const int left = static_cast<int>(std::floor(corner.x)) - 1;
  const int top = static_cast<int>(std::floor(corner.y)) - 1;
  const int reach = size_ + 3;
  const Shape& shape = planes.front().shape;
  if (left < 0 || top < 0 || left + reach > shape[1] || top + reach > shape[0]) return false;
  const Eigen::Vector4f across = cubic_weights(corner.x - left - 1);
  const Eigen::Vector4f down = cubic_weights(corner.y - top - 1);
  RowMajor rows(size_, reach);
  float* out = patch.data();
  for (const Array& plane : planes) {
    const auto from = [&](int i) { return as_matrix(plane).block(top + i, left, size_, reach); };
    rows = down[0] * from(0) + down[1] * from(1) + down[2] * from(2) + down[3] * from(3);
    const auto part = [&](int i) { return across[i] * rows.middleCols(i, size_); };
    Eigen::Map<RowMajor>(out, size_, size_) = part(0) + part(1) + part(2) + part(3);
    out += window_.size();
  }
  return true;
}

PatchExtractor::Moments PatchExtractor::moments_of(std::span<const float> patch) const {
  const auto pixels = static_cast<double>(window_.size());
  const double planes = static_cast<double>(patch.size()) / pixels;
  Moments m;
  double squares = 0;
  double squared_means = 0;
  for (size_t first = 0; first < patch.size(); first += window_.size()) {
    double sum = 0;
    for (const float value : patch.subspan(first, window_.size())) {
      sum += value;
      squares += double{value} * value;
      m.peak = std::max(m.peak, value);
      m.varies = m.varies || value != patch[first];
    }
    m.mean += sum / pixels / planes;
    squared_means += (sum / pixels) * (sum / pixels) / planes;
  }
  const double mean_square = squares / (pixels * planes);
  m.deviation = std::sqrt(std::max(mean_square - m.mean * m.mean, 0.0));
  m.spatial_deviation = std::sqrt(std::max(mean_square - squared_means, 0.0));
  return m;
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

void PatchExtractor::apply(std::span<float> patch, const Levels& levels) const {
  for (size_t first = 0; first < patch.size(); first += window_.size()) {
    const std::span<float> plane = patch.subspan(first, window_.size());
    if (levels.compression.strength > 0) {
      for (size_t i = 0; i < plane.size(); ++i) {
        const double response = levels.compression.of(plane[i]);
        plane[i] = window_[i] * static_cast<float>((response - levels.offset) / levels.divisor);
      }
      continue;
    }
    for (size_t i = 0; i < plane.size(); ++i)
      plane[i] = window_[i] * static_cast<float>((plane[i] - levels.offset) / levels.divisor);
  }
}

bool PatchExtractor::normalize(std::span<float> patch, bool first) const {
  const Moments m = moments_of(patch);
  const Levels levels = levels_of(m);
  const bool usable = divided_ ? m.peak > 0 && levels.divisor > 0 &&
                                     (!first || m.spatial_deviation >= min_contrast_ * m.peak)
                               : m.varies || !first;
  if (!usable || !std::isfinite(m.mean)) return false;
  apply(patch, with_compression(levels, patch, m));
  return true;
}

PatchExtractor::Levels PatchExtractor::normalize_anyway(std::span<float> patch) const {
  const Moments moments = moments_of(patch);
  const Levels levels = with_compression(levels_of(moments), patch, moments);
  apply(patch, {levels.offset, levels.divisor > 0 ? levels.divisor : INFINITY, levels.compression});
  return levels;
}

}  // namespace evs
