#pragma once

// Checks of the fused competition against its plain operations, on the device that will train.

#include "kernels/backend.h"

namespace evs {

/// A competition among made-up atoms, whose members differ in their thresholds.
struct CompetitionTrial {
  int models = 2;
  int rows = 0;
  int units = 0;
  Rule rule = Rule::kSoftThreshold;
  int steps = 2;    ///< few steps show more, since later ones heal the errors of earlier ones
  float scale = 1;  ///< of the drives and the thresholds
};

/// Four times the rounding of an FP16 number.
constexpr double kCompetitionLimit = 2e-3;

/// The fused code's largest error, as a share of the largest expected value. It is NaN if the code
/// is not finite, or if a second run gives other bits, as a race would.
double competition_error(Backend& backend, const CompetitionTrial& trial);

/// Throws std::runtime_error unless the kernel for that shape is right.
void require_sound_competition(Backend& backend, const Competition& like);

}  // namespace evs
