#pragma once

#include "evs/array.h"
#include "host/base/shapes.h"
#include "host/base/statistics.h"
#include "kernels/backend.h"

namespace evs {

/// The thesis's histogram, and one for the robust measure, which spans a wider range.
constexpr Bins kOrientednessBins{1, 7, 20};
constexpr Bins kRobustBins{1, 100, 20, true};

struct FieldSpectra {
  Array amplitudes;     ///< with zero frequency at (n / 2, n / 2)
  Values orientedness;  ///< Lanning's measure (§4.5)
};

/// Of each field in [units, n, n].
FieldSpectra spectra_of(Backend& backend, const Array& fields);

/// How strongly a field's gradients share one axis, beyond what the border would do to a round
/// field at `centre`. It is 1 for a round field however it is cut. docs/measurements.md derives it.
double robust_orientedness(const Field& field, Point centre);

}  // namespace evs
