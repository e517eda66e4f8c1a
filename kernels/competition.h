#pragma once

// Units that inhibit each other until their code has settled, as in the locally competitive
// algorithm. As plain operations it takes two launches a step, and fused it takes one in all.

#include "kernels/ops.h"

namespace evs {

/// Potentials start at 0 and follow u += time_step (drive + code lateral - u), where the code is
/// rule(u) with that threshold. No row needs another.
struct Competition {
  Matrix code;
  Matrix rest;  ///< room for the potential less the drive
  Matrix drive;
  Matrix lateral;                    ///< symmetric
  Rule rule = Rule::kSoftThreshold;  ///< or kHardThreshold, or kRectify
  Scalar threshold;
  int steps = 0;
  float time_step = 0;
};

/// It follows the potential less the drive, so that a step is one product and one threshold.
inline Program plain_steps(const Competition& c) {
  const Map threshold{c.code, c.rule, c.rest, c.drive, c.rest, c.threshold, {INFINITY}};
  const Matmul inhibit{.c = c.rest,
                       .a = c.code,
                       .b = c.lateral,
                       .accumulate = c.time_step != 1,
                       .scale = {c.time_step},
                       .keep = {1 - c.time_step},
                       .sparse_a = true};
  Program program{Map{c.rest, Rule::kLinear, c.drive, c.drive, c.drive, {c.time_step - 1}},
                  threshold};
  for (int step = 1; step < c.steps; ++step) program += {inhibit, threshold};
  return program;
}

}  // namespace evs
