#pragma once

#include "host/analysis/probes.h"

namespace evs {

/// The length of the smallest change to `patch` found that moves the unit's response by `amount`,
/// up or down; infinite if there is none within `reach`. It is an upper bound, and exact for a
/// linear unit. The search starts along the response's gradient and along the unit's field, which
/// still leads somewhere when the unit is silent.
double smallest_change(const Respond& respond, int unit, const Array& patch,
                       std::span<const float> field, double amount, double reach);

/// The median of that over some units and natural patches, for one standard deviation of the
/// unit's responses, relative to the patches' own typical distance from their mean.
double robustness(const Respond& respond, const Array& fields, const std::vector<int>& units,
                  const Array& patches);

}  // namespace evs
