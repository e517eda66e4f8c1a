#pragma once

#include "evs/array.h"
#include "host/base/shapes.h"
#include "host/base/statistics.h"
#include "kernels/backend.h"

namespace evs {

/// The thesis's histogram, and one for the robust measure, which spans a wider range.
constexpr Bins kOrientednessBins{1, 7, 20};
constexpr Bins kRobustBins{1, 100, 20, true};

/// Lanning's measure (§4.5) of each field in [units, n, n].
Values orientedness(Backend& backend, const Array& fields);

/// How strongly a field's gradients share one axis, beyond what the border would do to a round
/// field at `centre`. It is 1 for a round field however it is cut. docs/measurements.md derives it.
double robust_orientedness(const Field& field, Point centre);

/// The amplitude spectrum, with zero frequency at (n / 2, n / 2).
std::vector<float> amplitude_spectrum(const Field& field);

}  // namespace evs
