#pragma once

#include <complex>
#include <span>
#include <vector>

namespace evs::cpu {

enum class Direction : bool { kForward, kInverse };

/// Transforms a row-major grid in place, with zero frequency at index 0. Only the inverse is
/// normalised. The rows from `used_rows` on must be zero. T is float or double.
template <class T>
void fft2(std::vector<std::complex<T>>& grid, int cols, int used_rows, Direction direction);

/// The transform of a `size` by `size` field, zero-padded to `padded` a side.
std::vector<std::complex<double>> spectrum_of(std::span<const float> field, int size, int padded);

}  // namespace evs::cpu
