#pragma once

// Per-element maths of an encoding stage: batch norm, activation and metabolic cost.

#include <cmath>
#include <cstdint>

#include "kernels/math/exponential.h"
#include "kernels/math/logarithm.h"
#include "kernels/math/portable.h"

namespace evs {

/// A leaky ReLU with a slope of 0 is a ReLU, and with a slope of 1 is linear.
enum class Activation : uint8_t { kSigmoid, kLeakyRelu, kSoftplus };

/// What may differ between the same stage of two models in a cohort.
struct StageSettings {
  Activation activation = Activation::kSigmoid;
  bool learn_gain = true;
  float noise = 0;        ///< standard deviation, added just before the activation
  float slope = 0;        ///< of the leaky ReLU below zero
  float beta = 0;         ///< cost of a negative output, per unit of its size
  float cost_weight = 0;  ///< weight in the loss of one unit's mean cost
};

constexpr float kNormEpsilon = 1e-5F;
constexpr float kNormMomentum = 0.1F;

/// Keeps NaN, unlike fmaxf.
EVS_HD float relu(float x) { return x < 0 ? 0 : x; }

EVS_HD float activate(float x, Activation activation, float slope) {
  if (activation == Activation::kSigmoid) return 1 / (1 + exponential(-x));
  if (activation == Activation::kSoftplus) return relu(x) + log_one_plus(exponential(-fabsf(x)));
  return x < 0 ? slope * x : x;
}

/// The activation's derivative, from its output.
EVS_HD float steepness(float y, Activation activation, float slope) {
  if (activation == Activation::kSigmoid) return y * (1 - y);
  if (activation == Activation::kSoftplus) return 1 - exponential(-y);
  return y > 0 ? 1.0F : slope;
}

EVS_HD float metabolic_cost(float y, float beta) { return y < 0 ? -beta * y : y; }

/// The loss's gradient at the activation's input, given its output `y` and the gradient `d_y` that
/// later layers send back. `cost_scale` is the weight in the loss of this one response's cost.
EVS_HD float activation_gradient(float d_y, float y, const StageSettings& s, float cost_scale) {
  const float total = d_y + cost_scale * (y < 0 ? -s.beta : 1.0F);
  return total * steepness(y, s.activation, s.slope);
}

EVS_HD float inverse_deviation(float variance) { return 1 / sqrtf(variance + kNormEpsilon); }

EVS_HD float running_average(float running, float batch) {
  return running + kNormMomentum * (batch - running);
}

/// As in PyTorch, the running variance is the unbiased estimate.
EVS_HD float running_variance(float running, float batch, int rows) {
  return running_average(running, batch * static_cast<float>(rows) / static_cast<float>(rows - 1));
}

/// The gradient at batch norm's input. The means are over the batch, of `d` and `d * normalized`.
EVS_HD float norm_gradient(float d, float normalized, float scale, float mean_d, float mean_dn) {
  return scale * (d - mean_d - normalized * mean_dn);
}

}  // namespace evs
