#include "kernels/cpu/fft.h"

#include <algorithm>
#include <unsupported/Eigen/FFT>

namespace evs::cpu {

std::vector<std::complex<double>> fft2(std::span<const float> field, int size, int padded) {
  thread_local Eigen::FFT<double> fft;  // keeps its plans
  const size_t n = padded;
  std::vector<std::complex<double>> grid(n * n);
  std::vector<std::complex<double>> in(n);
  std::vector<std::complex<double>> out(n);
  for (int64_t y = 0; y < size; ++y) {
    std::copy_n(field.begin() + y * size, size, in.begin());
    fft.fwd(&grid[y * n], in.data(), padded);
  }
  for (size_t x = 0; x < n; ++x) {
    for (size_t y = 0; y < n; ++y) in[y] = grid[y * n + x];
    fft.fwd(out.data(), in.data(), padded);
    for (size_t y = 0; y < n; ++y) grid[y * n + x] = out[y];
  }
  return grid;
}

}  // namespace evs::cpu
