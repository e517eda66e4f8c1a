#pragma once

#include "host/runs/study.h"

namespace evs {

/// Anyone's model, and the screen that it is shown.
struct Probe {
  std::string name = "model";
  /// From [count, size, size], with any frames and colours after the count, to [count, ...]. It is
  /// called from the thread that probes.
  Respond respond;
  std::optional<int> size;  ///< these three follow from any patches, unless they are given
  std::optional<double> background;
  std::optional<double> contrast;
  double window = 0;  ///< σ of a Gaussian that multiplies each stimulus, or 0
  int batch = 256;    ///< the most stimuli in one call
  int repeats = 1;    ///< each response is the mean of this many
  Array patches;      ///< natural ones, shaped as stimuli are. These two may be empty
  Array fields;
  ColourSpace colour = ColourSpace::kGrey;
  int frames = 1;
};

/// Takes every measurement. Throws InputError, with the model's name, for responses of the wrong
/// shape or that are not finite, and lets the model's own exceptions through.
Study study_probe(const Probe& probe, const std::vector<std::string>& settings,
                  const Device& device);

}  // namespace evs
