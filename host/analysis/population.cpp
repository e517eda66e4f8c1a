#include "host/analysis/population.h"

#include <numbers>

namespace evs {
namespace {

using std::numbers::pi;

/// Bilinear, and constant from the outer pixels' centres to the border.
double interpolate(const Field& field, Point p) {
  const double x = std::clamp(p.x, 0.0, field.size - 1.0);
  const double y = std::clamp(p.y, 0.0, field.size - 1.0);
  const int left = std::min(static_cast<int>(x), field.size - 2);
  const int top = std::min(static_cast<int>(y), field.size - 2);
  const auto along = [&](int row) {
    return std::lerp(field.at(left, row), field.at(left + 1, row), x - left);
  };
  return std::lerp(along(top), along(top + 1), y - top);
}

/// Walks outwards from the peak in every direction, until sign * field falls to the level.
Contour contour_around(const Field& field, Point peak, int sign, double level) {
  constexpr int kRays = 32;
  constexpr double kStep = 0.04;
  const auto within = [&](Point p) {
    const bool in_patch = std::min(p.x, p.y) > -0.5 && std::max(p.x, p.y) < field.size - 0.5;
    return in_patch && sign * interpolate(field, p) > level;
  };
  Contour contour;
  for (int ray = 0; ray < kRays; ++ray) {
    const Point step{kStep * std::cos(2 * pi * ray / kRays),
                     kStep * std::sin(2 * pi * ray / kRays)};
    Point p = peak;
    while (within(p)) p = {p.x + step.x, p.y + step.y};
    contour.push_back(p);
  }
  return contour;
}

Values nearest_neighbour_distances(const std::vector<Dog>& cells) {
  Values distances;
  for (const Dog& cell : cells) {
    double nearest = INFINITY;
    for (const Dog& other : cells) {
      const Point gap{cell.x - other.x, cell.y - other.y};
      if (&other != &cell) nearest = std::min(nearest, gap.x * gap.x + gap.y * gap.y);
    }
    distances.push_back(std::sqrt(nearest));
  }
  return distances;
}

/// How many cells cover each point of a fine grid over the patch.
Values cover_counts(const std::vector<Dog>& cells, int size) {
  constexpr int kPoints = 96;
  const Values positions = Bins{-0.5, size - 0.5, kPoints}.centres();
  Values counts(size_t{kPoints} * kPoints);
  for (const Dog& cell : cells) {
    const double limit = std::pow(cell.radius(), 2);
    for (size_t i = 0; i < counts.size(); ++i) {
      const Point gap{positions[i % kPoints] - cell.x, positions[i / kPoints] - cell.y};
      counts[i] += gap.x * gap.x + gap.y * gap.y <= limit ? 1 : 0;
    }
  }
  return counts;
}

double evenness(const Values& shares) {
  double entropy = 0;
  for (const double share : shares) entropy -= share > 0 ? share * std::log(share) : 0;
  return entropy / std::log(shares.size());
}

}  // namespace

std::vector<Contour> coverage_contours(const Array& fields, const std::vector<Unit>& units,
                                       Kind polarity) {
  const int sign = polarity == Kind::kOn ? 1 : -1;
  const auto size = static_cast<int>(fields.shape[1]);
  std::vector<std::pair<Field, Point>> chosen;
  Values peaks;
  for (int i = 0; i < fields.rows(); ++i) {
    if (units[i].kind != polarity) continue;
    const auto pixels = fields.row(i);
    const auto peak =
        sign > 0 ? std::ranges::max_element(pixels) : std::ranges::min_element(pixels);
    const std::div_t at = std::div(static_cast<int>(peak - pixels.begin()), size);
    chosen.emplace_back(Field{pixels, size}, Point{1.0 * at.rem, 1.0 * at.quot});
    peaks.push_back(sign * double{*peak});
  }
  const double level = median(peaks) / 2;
  std::vector<Contour> contours;
  for (const auto& [field, peak] : chosen) {
    if (sign * interpolate(field, peak) <= level) continue;
    contours.push_back(contour_around(field, peak, sign, level));
  }
  return contours;
}

bool passes_lian_rule(const Unit& unit, int size) {
  const Gabor& g = unit.gabor;
  const auto clear = [&](double centre, double across, double along) {
    return std::min(centre + 0.5, size - 0.5 - centre) >=
           std::hypot(g.sigma_x * across, g.sigma_y * along);
  };
  const double c = std::cos(g.orientation);
  const double s = std::sin(g.orientation);
  return unit.kind != Kind::kDead && g.explained >= 0.6 && clear(g.x, c, s) && clear(g.y, s, c);
}

Mosaic measure_mosaic(const std::vector<Unit>& units, Kind polarity, int size) {
  std::vector<Dog> cells;
  for (const Unit& unit : units) {
    if (unit.kind == polarity) cells.push_back(unit.dog);
  }
  const Values counts = cover_counts(cells, size);
  const Values gaps = cells.size() > 2 ? nearest_neighbour_distances(cells) : Values{};
  return {.count = static_cast<int>(cells.size()),
          .centre_sigma =
              median(of_kind(units, polarity, [](const Unit& u) { return u.dog.centre_sigma; })),
          .radius = median(of_kind(units, polarity, [](const Unit& u) { return u.dog.radius(); })),
          .covered = Bins{0, 1, 2}.shares(counts)[1],
          .coverage = mean(counts),
          .regularity = deviation(gaps) > 0 ? mean(gaps) / deviation(gaps) : NAN};
}

Tiling measure_tiling(const std::vector<Unit>& units) {
  const auto each = [&](auto member) {
    return of_kind(units, Kind::kOriented,
                   [&](const Unit& unit) { return std::invoke(member, unit.gabor); });
  };
  const Values frequencies = each(&Gabor::frequency);
  if (frequencies.empty()) return {};
  return {.count = static_cast<int>(frequencies.size()),
          .orientation_evenness = evenness(Bins{0, pi, 12}.shares(each(&Gabor::orientation))),
          .frequency = median(frequencies),
          .frequency_octaves = std::log2(quantile(frequencies, 0.95) / quantile(frequencies, 0.05)),
          .n_x = median(each(&Gabor::n_x)),
          .n_y = median(each(&Gabor::n_y))};
}

}  // namespace evs
