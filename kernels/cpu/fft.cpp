#include "kernels/cpu/fft.h"

#include <algorithm>
#include <unsupported/Eigen/FFT>

namespace evs::cpu {

template <class T>
void fft2(std::vector<std::complex<T>>& grid, int cols, int used_rows, Direction direction) {
  using Grid = Eigen::Matrix<std::complex<T>, Eigen::Dynamic, Eigen::Dynamic>;
  thread_local Eigen::FFT<T> fft;  // keeps its plans
  const auto transform = [&](auto lines) {
    std::vector<std::complex<T>> in(lines.rows());
    for (auto line : lines.colwise()) {
      std::copy_n(line.data(), in.size(), in.begin());
      direction == Direction::kForward ? fft.fwd(line.data(), in.data(), lines.rows())
                                       : fft.inv(line.data(), in.data(), lines.rows());
    }
  };
  Eigen::Map<Grid> by_rows(grid.data(), cols, std::ssize(grid) / cols);
  transform(by_rows.leftCols(used_rows));
  constexpr int kStrip = 16;  // columns that are gathered together, to use whole cache lines
  Grid strip;
  for (int first = 0; first < cols; first += kStrip) {
    auto columns = by_rows.middleRows(first, std::min(kStrip, cols - first));
    strip = columns.transpose();
    transform(strip.leftCols(strip.cols()));
    columns = strip.transpose();
  }
}

template void fft2(std::vector<std::complex<float>>&, int, int, Direction);
template void fft2(std::vector<std::complex<double>>&, int, int, Direction);

std::vector<std::complex<double>> spectrum_of(std::span<const float> field, int size, int padded) {
  std::vector<std::complex<double>> grid(int64_t{padded} * padded);
  for (int64_t y = 0; y < size; ++y) std::copy_n(&field[y * size], size, &grid[y * padded]);
  fft2(grid, padded, size, Direction::kForward);
  return grid;
}

}  // namespace evs::cpu
