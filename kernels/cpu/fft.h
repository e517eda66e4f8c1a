#pragma once

#include <complex>
#include <span>
#include <vector>

namespace evs::cpu {

/// The unnormalised 2-D transform of a `size` by `size` field, zero-padded to `padded` a side.
/// Zero frequency is at index 0.
std::vector<std::complex<double>> fft2(std::span<const float> field, int size, int padded);

}  // namespace evs::cpu
