#include "host/analysis/battery.h"

#include <map>

#include "host/analysis/drifting_gratings.h"
#include "host/analysis/tuning_curves.h"

namespace evs {
namespace {

constexpr int kOrientations = kBatteryOrientations.count;
constexpr int kFrequencies = kBatteryFrequencies.count;
/// With fewer, a rectified sine's F1/F0 would depend on its phase by several percent.
constexpr int kFinePhases = 32;
constexpr int kMaskPhases = 4;
constexpr double kHalfContrast = Grating{}.contrast;

/// They are numbered by orientation, and then by frequency.
Grating grating_number(int number) {
  const std::div_t place = std::div(number, kFrequencies);
  return {kBatteryOrientations.edge(place.quot + 0.5), kBatteryFrequencies.edge(place.rem + 0.5)};
}

/// Each unit's mean rate for every grating.
std::vector<Values> search_gratings(Screen& screen, int units) {
  std::vector<Values> means(units);
  screen.run(
      kOrientations * kFrequencies, [&](int number) { screen.add_drift(grating_number(number)); },
      [&](int /*number*/, const auto& recording_of) {
        for (int unit = 0; unit < units; ++unit)
          means[unit].push_back(recording_of(unit).next().f0);
      });
  return means;
}

void add_tuning(Physiology& unit, const Values& means, int best) {
  const std::div_t place = std::div(best, kFrequencies);
  for (int i = 0; i < kOrientations; ++i)
    unit.by_orientation.push_back(means[i * kFrequencies + place.rem]);
  for (int i = 0; i < kFrequencies; ++i) unit.by_frequency.push_back(means[best - place.rem + i]);
  unit.responsive = true;
  unit.orientation = grating_number(best).orientation;
  unit.frequency = grating_number(best).frequency;
  unit.circular_variance = 1 - modulation(unit.by_orientation);
  unit.orthogonal_ratio =
      unit.by_orientation[(place.quot + kOrientations / 2) % kOrientations] / means[best];
  unit.half_width = peak_width(unit.by_orientation, 0.4, /*periodic=*/true) * 90 / kOrientations;
  unit.frequency_bandwidth = peak_width(unit.by_frequency, 0.2, /*periodic=*/false) / 4;
}

int phases_at(double contrast) { return contrast == kHalfContrast ? kFinePhases : kDriftPhases; }

void add_contrast_stimuli(Screen& screen, const Grating& best) {
  for (const double contrast : kBatteryContrasts)
    screen.add_drift(best.at_contrast(contrast), phases_at(contrast));
  for (int i = 0; i < kMaskPhases; ++i) {
    const Grating mask{best.orientation + 90, best.frequency, kHalfContrast, 1.0 * i / kMaskPhases};
    screen.add_drift(best, kDriftPhases, &mask);
  }
}

/// The curves are compared at the same few phases, so that their ratios are free of the sampling.
/// The search's own response is not used, since under noise the largest of many is too large.
void read_contrast_responses(Physiology& unit, Recording recording) {
  double at_half = NAN;
  Values evoked;
  for (const double contrast : kBatteryContrasts) {
    const Recording::Cycle cycle = recording.next(phases_at(contrast));
    unit.by_contrast.push_back(cycle.coarse_f0);
    evoked.push_back(cycle.coarse_f0 - unit.blank);
    if (contrast != kHalfContrast) continue;
    unit.f1_f0 = cycle.f1 / cycle.f0;
    at_half = cycle.coarse_f0;
  }
  const ContrastFit fit = fit_contrast_response(evoked);
  unit.c50 = fit.c50;
  unit.exponent = fit.exponent;
  unit.saturation = evoked.back() / (at_half - unit.blank);
  const double with_mask = recording.next(kMaskPhases * kDriftPhases).f0;
  unit.masking = 1 - (with_mask - unit.blank) / (at_half - unit.blank);
}

}  // namespace

std::vector<Physiology> run_battery(const Subject& subject) {
  Screen screen(subject);
  const Values blank = screen.blank();
  const std::vector<Values> means = search_gratings(screen, static_cast<int>(blank.size()));
  Values evoked;
  for (const Values& own : means) evoked.push_back(std::ranges::max(own) - blank[evoked.size()]);
  const double least = 0.05 * quantile(evoked, 0.9);

  std::vector<Physiology> units(blank.size());
  std::map<int, std::vector<int>> by_best_grating;  // such units share their stimuli
  for (int i = 0; i < std::ssize(units); ++i) {
    constexpr double kRounding = 1e-5;
    const bool driven = evoked[i] >= least && evoked[i] > kRounding * blank[i];
    if (!driven || !std::isfinite(mean(means[i]))) continue;
    const auto best = static_cast<int>(std::ranges::max_element(means[i]) - means[i].begin());
    units[i].blank = blank[i];
    add_tuning(units[i], means[i], best);
    by_best_grating[best].push_back(i);
  }
  const std::vector<std::pair<int, std::vector<int>>> trials(by_best_grating.begin(),
                                                             by_best_grating.end());
  screen.run(
      static_cast<int>(trials.size()),
      [&](int trial) { add_contrast_stimuli(screen, grating_number(trials[trial].first)); },
      [&](int trial, const auto& recording_of) {
        for (const int i : trials[trial].second) read_contrast_responses(units[i], recording_of(i));
      });
  return units;
}

}  // namespace evs
