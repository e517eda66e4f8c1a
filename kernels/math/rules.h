#pragma once

// The per-element rules of the Map operation. a, b and c are elements; p, q and r are constants.
// Models do not name them, but use the builders of host/engine/builders.h.

#include <cmath>
#include <cstdint>

#include "kernels/math/exponential.h"
#include "kernels/math/logarithm.h"
#include "kernels/math/portable.h"

namespace evs {

enum class Rule : uint8_t {
  kLinear,         ///< p a + q b + r
  kProduct,        ///< p a b + q c
  kQuotient,       ///< a / (b + p)
  kClamp,          ///< a + r b, kept within [p, q]
  kSigmoid,        ///< q sigmoid(p (a + b)) + r
  kSoftplus,       ///< ln(1 + exp(p (a + b))) / p
  kAbove,          ///< 1 where a > p, and else 0
  kNonzero,        ///< 1 where a is not 0
  kMagnitude,      ///< |a|
  kSoftThreshold,  ///< a + b, moved towards 0 by p
  kHardThreshold,  ///< a + b where its size is above p, and else 0
  kRectify,        ///< a + b - p, kept within [0, q]
  kCauchyShrink,   ///< a / (1 + p / (q c + b²))
  kLogPenalty,     ///< ln(1 + p a² / b)
  kPowerGain,      ///< a (q |b|)^p
  kFill,           ///< p
  kOverRoot,       ///< a / √(b + p) where c > 0, and else a
  kOverRootSlope,  ///< c times the derivative of a / √(b + p) by b
  kCount
};
constexpr int kRules = static_cast<int>(Rule::kCount);

struct RuleConstants {
  float p = 0;
  float q = 0;
  float r = 0;
};

/// Keeps NaN, so that a diverged model does not look healthy.
EVS_HD float clamped(float x, float low, float high) {
  x = x < low ? low : x;
  return x > high ? high : x;
}

template <Rule kRule>
EVS_HD float apply_rule(float a, float b, float c, const RuleConstants& k) {
  switch (kRule) {
    case Rule::kLinear:
      return k.p * a + k.q * b + k.r;
    case Rule::kProduct:
      return k.p * a * b + k.q * c;
    case Rule::kQuotient:
      return a / (b + k.p);
    case Rule::kClamp:
      return clamped(a + k.r * b, k.p, k.q);
    case Rule::kSigmoid:
      return k.q / (1 + exponential(-k.p * (a + b))) + k.r;
    case Rule::kSoftplus:
      return clamped(a + b, 0, INFINITY) + log_one_plus(exponential(-fabsf(k.p * (a + b)))) / k.p;
    case Rule::kAbove:
      return a > k.p ? 1.0F : 0.0F;
    case Rule::kNonzero:
      return a != 0 ? 1.0F : 0.0F;
    case Rule::kMagnitude:
      return fabsf(a);
    case Rule::kSoftThreshold:
      return a + b - clamped(a + b, -k.p, k.p);
    case Rule::kHardThreshold:
      return fabsf(a + b) <= k.p ? 0.0F : a + b;
    case Rule::kRectify:
      return clamped(a + b - k.p, 0, k.q);
    case Rule::kCauchyShrink:
      return a * (k.q * c + b * b) / (k.q * c + b * b + k.p);
    case Rule::kLogPenalty:
      return log_one_plus(k.p * a * a / b);
    case Rule::kPowerGain:
      return a * powf(k.q * fabsf(b), k.p);
    case Rule::kOverRoot:
      return a / sqrtf(c > 0 ? b + k.p : 1.0F);
    case Rule::kOverRootSlope:
      return -0.5F * a * c / ((b + k.p) * sqrtf(b + k.p));
    case Rule::kFill:
    case Rule::kCount:
      break;
  }
  return k.p;
}

template <Rule kRule>
struct RuleTag {
  static constexpr Rule kValue = kRule;
};

/// Calls body(RuleTag<rule>()), so that each rule gets a loop or a kernel of its own.
template <int kIndex = 0, class Body>
void with_rule(Rule rule, const Body& body) {
  if (static_cast<int>(rule) == kIndex) {
    body(RuleTag<static_cast<Rule>(kIndex)>());
  } else if constexpr (kIndex + 1 < kRules) {
    with_rule<kIndex + 1>(rule, body);
  }
}

}  // namespace evs
