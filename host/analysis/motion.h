#pragma once

// What a unit does with time, for a model that sees clips.

#include "host/analysis/probes.h"

namespace evs {

/// A unit counts as selective above this, where one direction drives it twice as well as the other.
constexpr double kDirectionSelective = 1.0 / 3;
/// A field counts as inseparable from this ratio of its second singular value to its first.
constexpr double kInseparable = 0.5;

/// Of the drifting grating that drives a unit best. All is NaN if none does.
struct DirectionTuning {
  double index = NAN;      ///< (best - opposite) / (best + opposite)
  double direction = NAN;  ///< degrees: 0 is to the right, and 90 downwards
  double rate = NAN;       ///< cycles per frame
  double speed = NAN;      ///< pixels per frame
  double contrast = NAN;   ///< low enough not to saturate the unit
};
std::vector<DirectionTuning> measure_directions(const Subject& subject);

struct TimeCourse {
  Values kernel;  ///< the main one, with the latest frame last and a peak of 1
  Values power;   ///< each frame's share
  double inseparability = NAN;
  double peak_lag = NAN;  ///< in frames before the latest
  double rebound = NAN;   ///< the kernel's opposite lobe over its main one
};
TimeCourse measure_time_course(std::span<const float> field, int frames);

struct MotionTuning {
  DirectionTuning tuning;
  double tilt = NAN;  ///< the direction index of the field alone, as a linear filter
  TimeCourse course;
};

/// [frames, n]: each frame's sums along the stripes, by distance across them from the centre.
std::vector<float> space_time_slice(std::span<const float> field, const InputShape& shape,
                                    double degrees, Point centre);

}  // namespace evs
