#pragma once

// The experiments that V1 has been put through in the macaque, with drifting gratings. They work on
// firing rates, and nothing is subtracted before an index unless its comment says so.

#include <array>
#include <optional>

#include "host/analysis/probes.h"

namespace evs {

/// Each stimulus is the centre of a bin.
constexpr Bins kBatteryOrientations{-7.5, 172.5, 12};  ///< degrees
/// Cycles per pixel, a quarter of an octave apart and up to 0.45.
constexpr Bins kBatteryFrequencies{0.01084365, 0.49072848, 22, true};
inline constexpr std::array kBatteryContrasts{0.03, 0.06, 0.12, 0.2, 0.3, 0.5, 0.7, 1.0};
/// The diameters of discs in pixels, half an octave apart and up to twice the patch's side.
Bins battery_diameters(int size);

/// One unit's results. The curves are mean rates, and cross at its best grating.
struct Physiology {
  /// Whether some grating drives it well above the blank screen. If not, all else is undefined.
  bool responsive = false;
  double blank = NAN;
  Values by_orientation;
  Values by_frequency;
  Values by_contrast;
  Values by_diameter;

  double orientation = NAN;  ///< these two are of the best grating
  double frequency = NAN;
  double circular_variance = NAN;
  double half_width = NAN;  ///< degrees, at 1/√2 of the peak, if the curve falls so far
  double orthogonal_ratio = NAN;
  double f1_f0 = NAN;
  double frequency_bandwidth = NAN;  ///< octaves, at 1/√2 of the peak, if both sides fall so far

  // These are of the excess over the blank.
  double saturation = NAN;  ///< at full contrast over half: 2 for a linear cell
  double c50 = NAN;         ///< this and the next are of the fit c^n / (c^n + c50^n)
  double exponent = NAN;
  double masking = NAN;      ///< the share of the response that an orthogonal grating takes away
  double suppression = NAN;  ///< the share of the best disc's that the largest takes away

  /// 100 times the lower of the bandwidth's two frequencies over the higher.
  [[nodiscard]] double frequency_ratio() const { return 100 * std::exp2(-frequency_bandwidth); }
};

/// All but size tuning.
std::vector<Physiology> run_battery(const Subject& subject);

/// Adds size tuning for up to `most` units whose fields are centred in the middle half of the
/// patch. If most units have no known centre, as complex cells do not, it searches for theirs.
void add_size_tuning(std::vector<Physiology>& units, const Subject& subject,
                     std::vector<std::optional<Point>> centres, int most);

}  // namespace evs
