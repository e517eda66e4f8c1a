#include "host/analysis/unit.h"

#include <algorithm>

#include "host/analysis/fits.h"
#include "host/analysis/orientedness.h"

namespace evs {
namespace {

/// A wide Gaussian also fits the smooth clouds that an untrained decoder or a principal component
/// has. A cell's field has most of its energy near its peak.
bool is_compact(const Field& field) {
  const double level = median(to_values(field.pixels));
  const auto energy = [&](double value) { return (value - level) * (value - level); };
  const auto index = std::ranges::max_element(field.pixels, {}, energy) - field.pixels.begin();
  const std::div_t peak = std::div(static_cast<int>(index), field.size);
  const double reach = std::max(4.0, field.size / 4.0);
  double near = 0;
  double total = 0;
  for (int y = 0; y < field.size; ++y) {
    for (int x = 0; x < field.size; ++x) {
      total += energy(field.at(x, y));
      if (std::hypot(x - peak.rem, y - peak.quot) <= reach) near += energy(field.at(x, y));
    }
  }
  return near >= 0.7 * total;
}

Kind kind_of(const Field& field, const Dog& dog, const Gabor& gabor) {
  const int size = field.size;
  // A Gabor can imitate a round field and has more freedom, so it must win by a margin.
  constexpr double kMargin = 0.15;
  if (dog.explained >= good_fit(size) && dog.explained >= gabor.explained - kMargin &&
      is_compact(field)) {
    return dog.is_on() ? Kind::kOn : Kind::kOff;
  }
  const bool localised = gabor.sigma_x <= size / 4.0;
  return gabor.explained >= good_fit(size) && gabor.is_striped() && localised ? Kind::kOriented
                                                                              : Kind::kOther;
}

}  // namespace

double good_fit(int size) {
  const int spare_pixels = size * size - 9;
  return spare_pixels > 0 ? std::max(0.6, 1 - std::exp(-64.0 / spare_pixels)) : 2;
}

std::optional<Point> centre_of(const Unit& unit, int size) {
  if (unit.is_round()) return Point{unit.dog.x, unit.dog.y};
  if (unit.gabor.explained >= good_fit(size)) return Point{unit.gabor.x, unit.gabor.y};
  return std::nullopt;
}

Unit measure_field(const Field& field) {
  if (std::ranges::min(field.pixels) == std::ranges::max(field.pixels)) return {};
  Unit unit{.skewness = skewness(to_values(field.pixels)),
            .dog = fit_dog(field),
            .gabor = fit_gabor(field)};
  unit.kind = kind_of(field, unit.dog, unit.gabor);
  unit.robust_orientedness = robust_orientedness(field, {unit.dog.x, unit.dog.y});
  return unit;
}

std::vector<float> draw_fit(const Unit& unit, int size) {
  if (std::isnan(unit.dog.explained)) return std::vector<float>(int64_t{size} * size);
  return unit.is_round() || unit.dog.explained > unit.gabor.explained ? draw(unit.dog, size)
                                                                      : draw(unit.gabor, size);
}

}  // namespace evs
