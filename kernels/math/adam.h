#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/math/portable.h"

namespace evs {

struct AdamSettings {
  float rate = 0;
  float l2 = 0;             ///< weight in the loss of a squared weight
  float l1 = 0;             ///< weight in the loss of an absolute weight
  float encoder_share = 1;  ///< of the rate, for the penalized weights before Adam::decoder_from
  float decoder_share = 1;  ///< and for the rest of them
};

/// One step's constants, with the bias corrections folded in.
struct AdamStep {
  float rate;
  float second_scale;
  float l2;
  float l1;
};

/// `t` counts from 1. expm1 keeps 1 - beta^t accurate in the first steps.
EVS_HD AdamStep adam_step(const AdamSettings& s, int64_t t) {
  constexpr float kLogBeta1 = -0.105360516F;    // ln 0.9
  constexpr float kLogBeta2 = -0.00100050033F;  // ln 0.999
  const auto steps = static_cast<float>(t);
  return {s.rate / -expm1f(steps * kLogBeta1), 1 / sqrtf(-expm1f(steps * kLogBeta2)), s.l2, s.l1};
}

EVS_HD AdamStep without_penalty(const AdamStep& step) {
  return {step.rate, step.second_scale, 0, 0};
}

EVS_HD AdamStep for_weights(const AdamStep& step, const AdamSettings& s, bool decoder) {
  return {step.rate * (decoder ? s.decoder_share : s.encoder_share), step.second_scale, step.l2,
          step.l1};
}

EVS_HD float weight_penalty(float weight, const AdamStep& step) {
  return step.l2 * weight * weight + step.l1 * fabsf(weight);
}

EVS_HD void adam_update(float& weight, float& first, float& second, float gradient,
                        const AdamStep& step) {
  const float l1_slope = weight == 0 ? 0.0F : copysignf(step.l1, weight);
  const float g = gradient + 2 * step.l2 * weight + l1_slope;
  first += 0.1F * (g - first);
  second += 0.001F * (g * g - second);
  weight -= step.rate * first / (sqrtf(second) * step.second_scale + 1e-8F);
}

}  // namespace evs
