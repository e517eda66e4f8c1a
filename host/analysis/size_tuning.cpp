// A unit's best grating in discs of growing size (Cavanaugh, Bair and Movshon 2002).

#include "host/analysis/battery.h"
#include "host/analysis/drifting_gratings.h"

namespace evs {
namespace {

Grating best_grating(const Physiology& unit) { return {unit.orientation, unit.frequency}; }

/// The middle of the places at which a small disc drives the unit at least half as well as
/// anywhere.
std::optional<Point> centroid_of(const std::vector<Disc>& discs, Recording recording,
                                 double blank) {
  Values evoked(discs.size());
  for (double& value : evoked) value = recording.next().f0 - blank;
  const double half = std::ranges::max(evoked) / 2;
  if (!(half > 0)) return std::nullopt;
  Point sum;
  double total = 0;
  for (size_t i = 0; i < discs.size(); ++i) {
    const double weight = std::max(0.0, evoked[i] - half);
    sum = {sum.x + weight * discs[i].centre.x, sum.y + weight * discs[i].centre.y};
    total += weight;
  }
  return Point{sum.x / total, sum.y / total};
}

void search_for_centres(std::vector<std::optional<Point>>& centres,
                        const std::vector<Physiology>& units, Screen& screen, int size, int most) {
  std::vector<Disc> discs;
  const Values places = Bins{-0.5, size - 0.5, 5}.centres();
  for (const double y : places) {
    for (const double x : places) discs.push_back({{x, y}, size / 2.0});
  }
  std::vector<int> lost;
  for (int i = 0; i < std::ssize(units); ++i) {
    if (units[i].responsive && !centres[i]) lost.push_back(i);
  }
  lost = evenly_spaced(lost, most);
  screen.run(
      static_cast<int>(lost.size()),
      [&](int trial) {
        for (const Disc& disc : discs)
          screen.add_drift(best_grating(units[lost[trial]]), kDriftPhases, nullptr, &disc);
      },
      [&](int trial, const auto& recording_of) {
        const int unit = lost[trial];
        centres[unit] = centroid_of(discs, recording_of(unit), units[unit].blank);
      });
}

bool is_central(const std::optional<Point>& centre, int size) {
  const double middle = (size - 1) / 2.0;
  return centre &&
         std::max(std::abs(centre->x - middle), std::abs(centre->y - middle)) <= size / 4.0;
}

/// As in the experiment, a cell is judged by its mean or by its modulation, whichever is larger.
void read_size_responses(Physiology& unit, Recording recording, int discs) {
  Values evoked;
  Values modulations;
  for (int i = 0; i < discs; ++i) {
    const auto [f0, f1, _] = recording.next();
    unit.by_diameter.push_back(f0);
    evoked.push_back(f0 - unit.blank);
    modulations.push_back(f1);
  }
  const Values& curve =
      std::ranges::max(modulations) > std::ranges::max(evoked) ? modulations : evoked;
  unit.suppression = 1 - curve.back() / std::ranges::max(curve);
}

}  // namespace

Bins battery_diameters(int size) {
  const double highest = 2 * size * std::exp2(0.25);
  return {highest / 64, highest, 12, true};
}

void add_size_tuning(std::vector<Physiology>& units, const Subject& subject,
                     std::vector<std::optional<Point>> centres, int most) {
  Screen screen(subject);
  const auto known = std::ranges::count_if(centres, [](auto& c) { return c.has_value(); });
  if (2 * known < std::ssize(units)) search_for_centres(centres, units, screen, subject.size, most);
  std::vector<int> central;
  for (int i = 0; i < std::ssize(units); ++i) {
    if (units[i].responsive && is_central(centres[i], subject.size)) central.push_back(i);
  }
  central = evenly_spaced(central, most);
  const Values diameters = battery_diameters(subject.size).centres();
  screen.run(
      static_cast<int>(central.size()),
      [&](int trial) {
        for (const double diameter : diameters) {
          const Disc disc{centres[central[trial]].value_or(Point{}), diameter};
          screen.add_drift(best_grating(units[central[trial]]), kDriftPhases, nullptr, &disc);
        }
      },
      [&](int trial, const auto& recording_of) {
        read_size_responses(units[central[trial]], recording_of(central[trial]),
                            static_cast<int>(diameters.size()));
      });
}

}  // namespace evs
