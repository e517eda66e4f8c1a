#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace evs {

using Shape = std::vector<int64_t>;

/// A float32 array in C order. As a matrix, its rows are the first axis and its columns all others.
struct Array {
  Shape shape;
  std::vector<float> values;

  Array() = default;
  explicit Array(Shape sizes)
      : shape(std::move(sizes)),
        values(std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies<>())) {}

  [[nodiscard]] int rows() const { return shape.empty() ? 0 : static_cast<int>(shape[0]); }
  [[nodiscard]] int cols() const { return static_cast<int>(row_size()); }

  [[nodiscard]] std::span<float> row(int64_t index) {
    return {values.data() + index * row_size(), static_cast<size_t>(row_size())};
  }
  [[nodiscard]] std::span<const float> row(int64_t index) const {
    return {values.data() + index * row_size(), static_cast<size_t>(row_size())};
  }

  /// A copy of `count` rows, every `step`-th from `first`.
  [[nodiscard]] Array take_rows(int64_t first, int64_t count, int64_t step = 1) const {
    Shape sizes = shape;
    sizes[0] = count;
    Array part(sizes);
    for (int64_t i = 0; i < count; ++i)
      std::ranges::copy(row(first + i * step), part.row(i).begin());
    return part;
  }

  [[nodiscard]] Array select_rows(const std::vector<int>& indices) const {
    Shape sizes = shape;
    sizes[0] = std::ssize(indices);
    Array chosen(sizes);
    for (int i = 0; i < chosen.rows(); ++i)
      std::ranges::copy(row(indices[i]), chosen.row(i).begin());
    return chosen;
  }

  /// Whether it has as many values as its shape says.
  [[nodiscard]] bool is_whole() const { return std::ssize(values) == rows() * row_size(); }

  [[nodiscard]] bool finite() const {
    return std::ranges::all_of(values, [](float v) { return std::isfinite(v); });
  }

  bool operator==(const Array&) const = default;

 private:
  [[nodiscard]] int64_t row_size() const {
    if (shape.empty()) return 0;
    return std::accumulate(shape.begin() + 1, shape.end(), int64_t{1}, std::multiplies<>());
  }
};

using Tensors = std::map<std::string, Array>;

/// One layer's receptive fields, as [units, n, n].
struct LayerFields {
  std::string layer;
  Array fields;
};

}  // namespace evs
