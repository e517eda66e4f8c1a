#include <complex>
#include <numbers>

#include "host/analysis/probes.h"
#include "host/analysis/tuning_curves.h"

namespace evs {
namespace {

constexpr double kDegree = std::numbers::pi / 180;

/// One unit's responses so far.
struct Record {
  std::vector<Values> means;  ///< by orientation, then frequency
  double best = 0;
  size_t best_orientation = 0;
  size_t best_frequency = 0;
  Values best_phases = Values(kGratingPhases.count);

  void add_orientation(const Array& responses, int unit, float blank) {
    Values& row = means.emplace_back();
    Values phases(kGratingPhases.count);
    int64_t at = unit;
    const int units = responses.cols();
    for (int f = 0; f < kGratingFrequencies.count; ++f) {
      for (double& evoked : phases) {
        evoked = std::max(0.0F, responses.values[at] - blank);
        at += units;
      }
      row.push_back(mean(phases));
      if (row.back() <= best) continue;
      best = row.back();
      best_orientation = means.size() - 1;
      best_frequency = f;
      best_phases = phases;
    }
  }
};

double half_width(const Values& curve, size_t peak) {
  const size_t count = curve.size();
  const double level = curve[peak] / std::numbers::sqrt2;
  const auto steps_to_level = [&](size_t stride) {
    for (size_t i = 0; i < count / 2; ++i) {
      const double here = curve[(peak + i * stride) % count];
      const double next = curve[(peak + (i + 1) * stride) % count];
      if (next <= level) return static_cast<double>(i) + (here - level) / (here - next);
    }
    return static_cast<double>(count) / 2;
  };
  return (steps_to_level(1) + steps_to_level(count - 1)) * 90 / static_cast<double>(count);
}

Tuning summarise(const Record& record) {
  Tuning t{.by_frequency = record.means[record.best_orientation], .by_phase = record.best_phases};
  for (const Values& row : record.means) t.by_orientation.push_back(row[record.best_frequency]);
  if (!(record.best > 0) || std::isinf(record.best)) return t;
  t.orientation = kGratingOrientations.centres()[record.best_orientation];
  t.frequency = kGratingFrequencies.centres()[record.best_frequency];
  t.phase = kGratingPhases.centres()[std::ranges::max_element(t.by_phase) - t.by_phase.begin()];
  t.half_width = half_width(t.by_orientation, record.best_orientation);
  t.circular_variance = 1 - modulation(t.by_orientation);
  t.f1_f0 = 2 * modulation(t.by_phase);
  return t;
}

}  // namespace

Array gratings(double orientation, int size) {
  Array all({int64_t{kGratingFrequencies.count} * kGratingPhases.count, size, size});
  const std::complex<double> direction = std::polar(1.0, orientation * kDegree);
  const double middle = (size - 1) / 2.0;
  auto pixel = all.values.begin();
  for (const double frequency : kGratingFrequencies.centres()) {
    std::vector<std::complex<double>> wave;
    for (int y = 0; y < size; ++y) {
      for (int x = 0; x < size; ++x) {
        const double u = (x - middle) * direction.real() + (y - middle) * direction.imag();
        wave.push_back(std::polar(std::numbers::sqrt2, 360 * kDegree * frequency * u));
      }
    }
    for (const double phase : kGratingPhases.centres()) {
      const std::complex<double> turn = std::polar(1.0, phase * kDegree);
      for (const auto& z : wave) *pixel++ = static_cast<float>((z * turn).real());
    }
  }
  return all;
}

std::vector<Tuning> measure_tuning(const Subject& subject) {
  const Array blank = subject.show(Array({1, subject.size, subject.size}));
  std::vector<Record> records(blank.cols());
  for (const double orientation : kGratingOrientations.centres()) {
    const Array responses = subject.show(gratings(orientation, subject.size));
    for (int unit = 0; unit < blank.cols(); ++unit) {
      records[unit].add_orientation(responses, unit, blank.values[unit]);
    }
  }
  std::vector<Tuning> all(records.size());
  std::ranges::transform(records, all.begin(), summarise);
  return all;
}

}  // namespace evs
