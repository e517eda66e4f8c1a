#include "host/data/preprocess.h"

#include <complex>
#include <numbers>

#include "host/base/statistics.h"
#include "kernels/cpu/fft.h"
#include "kernels/math/spectrum.h"

namespace evs {
namespace {

/// Wider than any filter here reaches, so that opposite edges do not meet.
constexpr int kMargin = 16;

Array halved(const Array& image) {
  Array half({image.rows() / 2, image.cols() / 2});
  for (int64_t y = 0; y < half.rows(); ++y) {
    const auto top = image.row(2 * y);
    const auto bottom = image.row(2 * y + 1);
    const auto out = half.row(y);
    for (size_t x = 0; x < out.size(); ++x) {
      out[x] = (top[2 * x] + top[2 * x + 1] + bottom[2 * x] + bottom[2 * x + 1]) / 4;
    }
  }
  return half;
}

/// The next size with no prime factor above 5, since a transform of any other is slow.
int smooth_size(int size) {
  for (;; ++size) {
    int rest = size;
    for (const int prime : {2, 3, 5}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return size;
  }
}

int mirrored(int index, int size) {
  index = (index % (2 * size) + 2 * size) % (2 * size);
  return index < size ? index : 2 * size - 1 - index;
}

/// Multiplies the spectrum by gain(frequency in cycles per pixel), with the edges mirrored.
template <class Gain>
Array filtered(Array image, const Gain& gain) {
  const int height = smooth_size(image.rows() + 2 * kMargin);
  const int width = smooth_size(image.cols() + 2 * kMargin);
  const auto level = static_cast<float>(mean(to_values(image.values)));
  std::vector<std::complex<float>> values(int64_t{width} * height);
  const auto grid = [&](int x, int64_t y) -> auto& { return values[y * width + x]; };
  for (int y = 0; y < height; ++y) {
    const auto row = image.row(mirrored(y - kMargin, image.rows()));
    for (int x = 0; x < width; ++x) {
      const float value = row[mirrored(x - kMargin, static_cast<int>(row.size()))];
      grid(x, y) = std::isnan(value) ? 0 : value - level;
    }
  }
  cpu::fft2(values, width, height, cpu::Direction::kForward);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      grid(x, y) *= static_cast<float>(gain(std::hypot(
          1.0 * signed_frequency(x, width) / width, 1.0 * signed_frequency(y, height) / height)));
    }
  }
  cpu::fft2(values, width, height, cpu::Direction::kInverse);
  const auto offset = static_cast<float>(level * gain(0.0));
  for (int y = 0; y < image.rows(); ++y) {
    int x = kMargin;
    for (float& value : image.row(y)) value = 0 * value + grid(x++, y + kMargin).real() + offset;
  }
  return image;
}

constexpr double kCentreSigma = 1;
constexpr double kSurroundSigma = 1.5;

double blur_gain(double sigma, double frequency) {
  return std::exp(-2 * std::pow(std::numbers::pi * sigma * frequency, 2));
}

Array blurred(const Array& image, double sigma) {
  return filtered(image, [&](double frequency) { return blur_gain(sigma, frequency); });
}

/// Centre minus surround, over the surround, with the gain of Lian et al. (2021).
Array divisive_contrast(const Array& image, float floor) {
  constexpr float kGain = 8;
  Array centre = blurred(image, kCentreSigma);
  std::ranges::transform(centre.values, blurred(image, kSurroundSigma).values,
                         centre.values.begin(),
                         [&](float c, float s) { return kGain * (c - s) / (std::abs(s) + floor); });
  return centre;
}

Values all_pixels(const Planes& planes) {
  Values pixels;
  for (const Array& plane : planes) pixels.append_range(plane.values);
  return pixels;
}

void standardize(Planes& planes, double variance) {
  const Values pixels = all_pixels(planes);
  const double middle = mean(pixels);
  const double spread = deviation(pixels);
  const double factor = spread > 0 ? std::sqrt(variance) / spread : 0;
  for (Array& plane : planes) {
    for (float& value : plane.values) value = static_cast<float>((value - middle) * factor);
  }
}

/// The logarithm, the halvings and the filter.
Array prepared(Array image, Level level, float floor, const DataSettings& settings) {
  if (settings.logarithm && level == Level::kLight) {
    for (float& value : image.values) value = std::log(std::max(value, 0.0F) + floor);
  }
  for (int i = 0; i < settings.halvings; ++i) image = halved(image);
  const ImageFilter filter = settings.filter;
  if (filter == ImageFilter::kNone || filter == ImageFilter::kStandardize || image.values.empty())
    return image;
  if (filter == ImageFilter::kDivisive && level == Level::kLight)
    return divisive_contrast(image, floor);
  // With no level to divide by, whitening is the nearest thing to the divisive filter.
  return filtered(std::move(image), whitening_gain);
}

}  // namespace

double whitening_gain(double frequency) {
  return frequency * std::exp(-std::pow(frequency / 0.4, 4));
}

std::string name_of(Level level) {
  return std::array{"light", "zero-mean", "whitened"}[std::to_underlying(level)];
}

std::function<double(double)> prefilter_of(const DataSettings& settings, std::string_view level) {
  const bool divisive = settings.filter == ImageFilter::kDivisive;
  const bool whitens = settings.filter == ImageFilter::kWhiten ||
                       settings.whiten_patches == Switch::kYes ||
                       (divisive && level == name_of(Level::kZeroMean));
  if (settings.are_bars() || level == name_of(Level::kWhitened) || !(divisive || whitens))
    return {};
  const auto gain = [whitens](double f) {
    return whitens ? whitening_gain(f) : blur_gain(kCentreSigma, f) - blur_gain(kSurroundSigma, f);
  };
  const double peak = gain(std::ranges::max(Bins{0, 0.5, 100}.centres(), {}, gain));
  return [gain, peak](double frequency) { return gain(frequency) / peak; };
}

bool is_signed(const Array& image) {
  // A calibrated image's darkest pixels may dip below zero, but not a fifth of all.
  return 5 * std::ranges::count_if(image.values, [](float v) { return v < 0; }) >
         std::ssize(image.values);
}

void preprocess(Planes& planes, Level level, const DataSettings& settings) {
  const ImageFilter filter = settings.filter;
  if (settings.colour == ColourSpace::kCones) convert_to_cones(planes);
  if (settings.colour != ColourSpace::kGrey && settings.white_balance && level == Level::kLight)
    balance_white(planes);
  if (level != Level::kWhitened &&
      (filter != ImageFilter::kNone || settings.logarithm || settings.halvings > 0)) {
    // Some pixels are zero, and a thousandth of the mean level is about a camera's noise.
    const auto floor = static_cast<float>(1e-3 * mean(all_pixels(planes)) + 1e-30);
    for (Array& plane : planes) plane = prepared(std::move(plane), level, floor, settings);
  }
  whiten_colours(planes, settings.colour, settings.colour_whitening);
  const bool divided = filter == ImageFilter::kDivisive && level == Level::kLight;
  if (filter != ImageFilter::kNone && !divided) standardize(planes, settings.variance);
}

}  // namespace evs
