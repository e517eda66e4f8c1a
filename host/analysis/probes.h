#pragma once

// Experiments on a layer, as a physiologist would do them: stimuli go in, responses come out.

#include <functional>
#include <vector>

#include "evs/data.h"
#include "host/base/shapes.h"
#include "host/base/statistics.h"

namespace evs {

/// [count, units] from [count, n, n], with any frames and colours after the count.
using Respond = std::function<Array(const Array& stimuli)>;

/// A layer in front of a screen. Every stimulus is a pattern on the screen's uniform background.
struct Subject {
  Respond respond;
  int size = 0;
  float background = 0;
  float contrast = 1;         ///< a pattern's standard deviation over its pixels
  std::vector<float> window;  ///< multiplies every stimulus; may be empty
  /// Firing rates: rectified responses, averaged over any noise. If empty, `respond` is rectified.
  Respond rates;
  /// The gain, by frequency and at most 1, of any filter that images pass before they reach it.
  std::function<double(double)> prefilter;
  bool never_negative = false;  ///< of the natural patches, if there are any
  int frames = 1;
  int colours = 1;

  [[nodiscard]] InputShape shape() const { return {frames, colours, size, size}; }
  /// Patterns with no colours become grey, and those with no frames either stand still.
  [[nodiscard]] Array filled_out(Array patterns) const;
  /// The responses to background + contrast * such patterns.
  [[nodiscard]] Array show(Array patterns) const;
  [[nodiscard]] double gain_at(double frequency) const {
    return prefilter ? prefilter(frequency) : 1;
  }
  /// Whether the background is an amount of light, of which a contrast can be a share.
  [[nodiscard]] bool sees_light() const { return background > (never_negative ? 0 : contrast); }
  /// The same layer, with firing rates for responses, and patterns of 1 at full contrast. Without
  /// light that is nominal, at three times the natural contrast, which is about what light gives.
  [[nodiscard]] Subject in_michelson_contrast() const;
};

/// Sets the screen to the mean level and contrast that the patches had before their window.
Subject adapted_to(const Array& patches, const InputShape& input, std::vector<float> window,
                   Respond respond);

/// Units that respond with their field's dot product, rectified.
Subject rectified_filters(const Array& fields, int colours = 1);

/// The covariance of each unit's response with white noise, with a stimulus's shape for each.
Array spike_triggered_averages(const Subject& subject, int stimuli);

/// The responses to some white noise and some gratings, as [count, units]. They show which units
/// are alive where no natural patches do. The noise comes first.
constexpr int kSurveyNoise = 1024;
Array survey(const Subject& subject);

/// Every frequency and phase of grating at one orientation, with a standard deviation of 1.
Array gratings(double orientation, int size);

/// The gratings shown: each is the centre of a bin.
constexpr Bins kGratingOrientations{-3.75, 176.25, 24};  ///< degrees, across the stripes
constexpr Bins kGratingFrequencies{0.0125, 0.4625, 18};  ///< cycles per pixel
constexpr Bins kGratingPhases{-5.625, 354.375, 32};      ///< degrees, at the patch's centre

/// Responses above that to the blank screen. The three curves cross at the best grating, and the
/// first two are means over phase. The rest is NaN for a unit that no grating excites.
struct Tuning {
  Values by_orientation;
  Values by_frequency;
  Values by_phase;
  double orientation = NAN;
  double frequency = NAN;
  double phase = NAN;
  double half_width = NAN;  ///< degrees, at 1/√2 of the peak; 90 if the curve never falls so far
  double circular_variance = NAN;
  double f1_f0 = NAN;
};
std::vector<Tuning> measure_tuning(const Subject& subject);

/// The curve on which a unit gives half of its range of responses, in the plane of two orthogonal
/// patterns. x is along the first and y along the second, both in units of the screen's contrast.
struct IsoResponse {
  std::vector<Point> contour;
  double curvature = NAN;  ///< c in x = a + b y + c y²
};
IsoResponse iso_response(const Subject& subject, int unit, const Values& first,
                         const Values& second);

struct Curvature {
  double neighbours = NAN;     ///< mean over planes shared with the most similar fields
  double random = NAN;         ///< mean over planes with a random second pattern
  std::vector<Point> example;  ///< the contour in the first of the former
};
/// The first pattern is the unit's field.
Curvature measure_curvature(const Subject& subject, const Array& fields, int unit, int planes);

/// A unit's responses to natural patches.
struct Activity {
  double mean = NAN;
  double deviation = NAN;
  double peak = NAN;
  double kurtosis = NAN;    ///< in excess of a Gaussian's
  double sparseness = NAN;  ///< over patches: 0 if all responses are equal, 1 if one has it all
  Values histogram;
};
struct LayerActivity {
  Bins bins;
  std::vector<Activity> units;
  double population_sparseness = NAN;  ///< over units, and then the mean over patches
};
LayerActivity measure_activity(const Array& responses);

}  // namespace evs
