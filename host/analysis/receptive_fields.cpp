#include "host/analysis/receptive_fields.h"

#include "host/analysis/distance.h"
#include "kernels/cpu/fft.h"
#include "kernels/math/spectrum.h"

namespace evs {
namespace {

Estimate distance_from_macaque(const std::vector<Point>& shapes) {
  constexpr int kSamples = 400;
  constexpr int kCells = kMacaqueBins.count * kMacaqueBins.count;
  if (std::ssize(shapes) < kFewestScoredUnits) return {};
  Values macaque;
  for (int cell = 0; cell < kCells; ++cell) {
    const int count = kMacaqueCells[cell / kMacaqueBins.count][cell % kMacaqueBins.count];
    macaque.insert(macaque.end(), count, cell + 0.5);
  }
  Values own;
  for (const Point& n : shapes)
    own.push_back(kMacaqueBins.index_of(n.x) * kMacaqueBins.count + kMacaqueBins.index_of(n.y) +
                  0.5);
  const Distance distance = histogram_distance(own, macaque, {0, kCells, kCells}, kSamples);
  return {distance.value, distance.low, distance.high};
}

}  // namespace

Array in_image_pixels(Array averages, const Subject& subject) {
  if (!subject.prefilter) return averages;
  const int size = subject.size;
  const int padded = 2 * size;
  Values gains;
  for (int i = 0; i < padded * padded; ++i) {
    const double cycles =
        std::hypot(signed_frequency(i % padded, padded), signed_frequency(i / padded, padded));
    gains.push_back(subject.gain_at(cycles / padded));
  }
  for (int unit = 0; unit < averages.rows(); ++unit) {
    const std::span<float> field = averages.row(unit);
    auto spectrum = cpu::spectrum_of(field, size, padded);
    for (size_t i = 0; i < gains.size(); ++i) spectrum[i] *= gains[i];
    cpu::fft2(spectrum, padded, padded, cpu::Direction::kInverse);
    for (int i = 0; i < size * size; ++i)
      field[i] = static_cast<float>(spectrum[i / size * padded + i % size].real());
  }
  return averages;
}

double Shapes::typical(double Point::* along) const {
  Values values(points.size());
  std::ranges::transform(points, values.begin(), along);
  return median(values);
}

std::optional<Point> shape_of(const Unit& unit, int size) {
  if (unit.kind == Kind::kDead || !(unit.gabor.explained >= good_fit(size))) return std::nullopt;
  return Point{unit.gabor.n_x(), unit.gabor.n_y()};
}

Shapes measure_shapes(const std::vector<Unit>& units, int size) {
  Shapes shapes;
  for (const Unit& unit : units) {
    if (const auto shape = shape_of(unit, size)) shapes.points.push_back(*shape);
  }
  shapes.macaque_distance = distance_from_macaque(shapes.points);
  return shapes;
}

}  // namespace evs
