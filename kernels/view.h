#pragma once

#include <cstdint>

#include "kernels/math/portable.h"

namespace evs {

/// Rows start on 16-byte boundaries, and a kernel may touch whole groups of four columns. The
/// padding that completes a row's last group is zero, and every operation keeps it so.
constexpr int kQuad = 4;

/// One row-major matrix for each model of a cohort, in a back end's memory. A vector is one row.
template <class T>
struct View {
  T* data = nullptr;
  int models = 0;
  int rows = 0;
  int cols = 0;
  int pitch = 0;       ///< elements from a row to the next
  int64_t stride = 0;  ///< elements from a model to the next; 0 if all share one matrix

  [[nodiscard]] EVS_HD T* row(int model, int index = 0) const {
    return data + model * stride + static_cast<int64_t>(index) * pitch;
  }
  [[nodiscard]] View row_range(int first, int count) const {
    return {row(0, first), models, count, cols, pitch, stride};
  }
  /// `first` must be a multiple of kQuad.
  [[nodiscard]] View col_range(int first, int count) const {
    return {data + first, models, rows, count, pitch, stride};
  }
  /// The first row, `count` times over. It is only for reading.
  [[nodiscard]] View repeated(int count) const { return {data, models, count, cols, 0, stride}; }
  [[nodiscard]] View member(int model) const { return {row(model), 1, rows, cols, pitch, stride}; }
};

using Matrix = View<float>;

/// Sums that grow over many steps. Each element has one writer, so they need no atomics and are
/// the same on every run; the host adds up a model's elements when it wants the total.
using Totals = View<double>;

}  // namespace evs
