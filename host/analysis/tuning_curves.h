#pragma once

// Indices of tuning curves.

#include <cmath>

#include "host/base/statistics.h"

namespace evs {

/// The size of a periodic curve's first Fourier component, relative to its sum.
double modulation(const Values& curve);

/// The width of the peak at 1/√2 of its height, in steps of the curve, after smoothing with the
/// weights (side, 1, side) and a cubic spline. It is NaN unless both flanks fall so far.
double peak_width(const Values& curve, double side, bool periodic);

/// The least-squares fit of R c^n / (c^n + c50^n), with n from 0.5 to 6 and c50 from 0.03 to 3.
struct ContrastFit {
  double c50 = NAN;
  double exponent = NAN;
};
/// `responses` are at kBatteryContrasts.
ContrastFit fit_contrast_response(const Values& responses);

}  // namespace evs
