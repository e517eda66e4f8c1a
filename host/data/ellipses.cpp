#include "host/data/ellipses.h"

#include <array>

#include "host/base/random.h"

namespace evs {
namespace {

constexpr int kCanvas = 1024;
constexpr int kEllipses = 12000;

struct Ellipse {
  double x;
  double y;
  double short_radius;
  double long_radius;
  double angle;
  float luminance;
};

Ellipse draw_ellipse(Random& random) {
  Ellipse e{};
  e.x = random.uniform(0, kCanvas);
  e.y = random.uniform(0, kCanvas);
  // From 2 to 100 with density r^-3, under which r^-2 is uniform.
  e.short_radius = 1 / std::sqrt(random.uniform(1.0 / (100 * 100), 1.0 / (2 * 2)));
  e.long_radius = e.short_radius * 2 * std::pow(10, random.uniform());
  e.angle = random.uniform(0, std::numbers::pi);
  e.luminance = static_cast<float>(std::exp(0.6 * random.normal()));
  return e;
}

/// Row by row: the ellipse a dx^2 + 2 b dx dy + c dy^2 <= 1 meets each row in one span.
void paint(Array& canvas, const Ellipse& e) {
  const double along = 1 / (e.long_radius * e.long_radius);
  const double across = 1 / (e.short_radius * e.short_radius);
  const double cos = std::cos(e.angle);
  const double sin = std::sin(e.angle);
  const double a = along * cos * cos + across * sin * sin;
  const double b = (along - across) * cos * sin;
  const auto pixel = [](double v) {
    return static_cast<int>(std::clamp<double>(std::ceil(v), 0, kCanvas));
  };
  for (int y = pixel(e.y - e.long_radius); y < pixel(e.y + e.long_radius); ++y) {
    const double dy = y - e.y;
    const double discriminant = a - along * across * dy * dy;
    if (discriminant < 0) continue;
    const double middle = e.x - b * dy / a;
    const double half = std::sqrt(discriminant) / a;
    const auto row = canvas.row(y);
    std::fill(row.begin() + pixel(middle - half), row.begin() + pixel(middle + half), e.luminance);
  }
}

/// Blurs along rows, keeps every second column and transposes, so two calls do both axes.
Array blur_and_halve(const Array& image) {
  constexpr int kReach = 6;
  constexpr double kSigma = 1.4;
  std::array<double, 2 * kReach + 1> weights{};
  for (int i = -kReach; i <= kReach; ++i)
    weights[i + kReach] = std::exp(-i * i / (2 * kSigma * kSigma));
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);

  const int height = image.rows();
  const int width = image.cols();
  Array result({width / 2, height});
  for (int y = 0; y < height; ++y) {
    const auto row = image.row(y);
    for (int x = 0; x < width / 2; ++x) {
      double sum = 0;
      for (int i = -kReach; i <= kReach; ++i) {
        sum += weights[i + kReach] * row[std::clamp(2 * x + i, 0, width - 1)];
      }
      result.values[x * height + y] = static_cast<float>(sum / total);
    }
  }
  return result;
}

}  // namespace

Planes ellipse_image(uint64_t seed, int index, int colours) {
  constexpr double kTint = 0.15;
  Planes planes;
  for (uint64_t colour = 0; std::cmp_less(colour, colours); ++colour) {
    Random random({seed, static_cast<uint64_t>(index), Site::kEllipses});
    Random tints({seed, index + (colour + 1) * kSyntheticImages, Site::kEllipses});
    Array canvas({kCanvas, kCanvas});
    std::ranges::fill(canvas.values, 1.0F);
    for (int i = 0; i < kEllipses; ++i) {
      Ellipse ellipse = draw_ellipse(random);
      if (colours > 1) ellipse.luminance *= static_cast<float>(std::exp(kTint * tints.normal()));
      paint(canvas, ellipse);
    }
    planes.push_back(blur_and_halve(blur_and_halve(canvas)));
  }
  return planes;
}

}  // namespace evs
