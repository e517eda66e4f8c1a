#pragma once

// The battery's stimuli, and how they are shown.

#include "host/analysis/probes.h"

namespace evs {

struct Grating {
  double orientation = 0;  ///< degrees, across the stripes
  double frequency = 0;    ///< cycles per pixel
  double contrast = 0.5;   ///< Michelson's
  double phase = 0;        ///< turns, at the patch's centre
  double rate = 0;  ///< cycles per frame towards `orientation`, for a subject that sees clips

  [[nodiscard]] Grating at_contrast(double other) const {
    return {orientation, frequency, other, phase, rate};
  }
};

struct Disc {
  Point centre;
  double diameter = 0;
};

/// The fewest phases that stand for a drifting grating.
constexpr int kDriftPhases = 8;

/// One unit's responses to some stimuli, which it hands out in the order in which they were added.
class Recording {
 public:
  Recording(const Array& rates, int first_row, int unit)
      : rates_(rates), row_(first_row), unit_(unit) {}

  struct Cycle {
    double f0 = 0;         ///< the mean
    double f1 = 0;         ///< the amplitude at the drift's own rate
    double coarse_f0 = 0;  ///< the mean at only the phases that kDriftPhases would have
  };
  Cycle next(int phases = kDriftPhases);

 private:
  const Array& rates_;
  int row_;
  int unit_;
};

/// Gathers stimuli until they are worth a call of the model, and gets their firing rates.
class Screen {
 public:
  explicit Screen(const Subject& subject);

  /// One stimulus for each phase of a drift. A mask adds a still grating to each, and a disc limits
  /// them to it.
  void add_drift(const Grating& grating, int phases = kDriftPhases, const Grating* mask = nullptr,
                 const Disc* disc = nullptr);

  /// For each trial, add(trial) adds its stimuli, and read(trial, recording_of) later takes their
  /// responses, where recording_of(unit) is a Recording.
  template <class Add, class Read>
  void run(int trials, const Add& add, const Read& read) {
    constexpr int kStimuliInCall = 1440;
    for (int trial = 0; trial < trials;) {
      std::vector<std::pair<int, int>> first_rows;
      for (; trial < trials && patterns_.rows() < kStimuliInCall; ++trial) {
        first_rows.emplace_back(trial, patterns_.rows());
        add(trial);
      }
      const Array rates = show();
      for (const auto& [shown, row] : first_rows)
        read(shown, [&rates, first = row](int unit) { return Recording(rates, first, unit); });
    }
  }

  /// Each unit's rate with no pattern.
  [[nodiscard]] Values blank() const;

 private:
  Array show();
  [[nodiscard]] Array no_patterns() const;

  Subject subject_;
  Array patterns_;
};

}  // namespace evs
