#pragma once

#include <cmath>

#include "kernels/math/portable.h"

namespace evs {

/// The frequency, in cycles per field, at index `k` of an `n`-point transform: -8 to 7 for 16.
EVS_HD int signed_frequency(int k, int n) { return k < (n + 1) / 2 ? k : k - n; }

/// Where element `i` of an `n` by `n` transform lies once zero frequency is at (n / 2, n / 2).
EVS_HD int centred_index(int i, int n) { return (i / n + n / 2) % n * n + (i % n + n / 2) % n; }

/// Second moments of a weighted set of points about the origin.
struct Moments {
  double xx = 0;
  double xy = 0;
  double yy = 0;

  EVS_HD void add(double weight, double x, double y) {
    xx += weight * x * x;
    xy += weight * x * y;
    yy += weight * y * y;
  }

  /// The larger eigenvalue over the smaller: 1 with no weight at all, and at most 1e12, which a
  /// perfect grating reaches.
  [[nodiscard]] EVS_HD double elongation() const {
    const double middle = (xx + yy) / 2;
    if (middle == 0) return 1;
    const double spread = sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
    return (middle + spread) / fmax(middle - spread, 1e-12 * (middle + spread));
  }
};

}  // namespace evs
