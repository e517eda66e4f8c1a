#pragma once

#include <memory>

#include "evs/array.h"

namespace evs {

/// An array that is only read, and so can stay where a caller has it. Copies share the values.
struct SharedArray {
  Shape shape;
  std::span<const float> values;
  std::shared_ptr<const void> owner;

  SharedArray() = default;
  SharedArray(Shape sizes, std::span<const float> all, std::shared_ptr<const void> keeper)
      : shape(std::move(sizes)), values(all), owner(std::move(keeper)) {}
  // NOLINTBEGIN(google-explicit-constructor): any array can be read as one
  /// The array must outlive it.
  SharedArray(const Array& array) : shape(array.shape), values(array.values) {}
  SharedArray(Array&& array) {
    const auto held = std::make_shared<const Array>(std::move(array));
    *this = {held->shape, held->values, held};
  }
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] int rows() const { return shape.empty() ? 0 : static_cast<int>(shape[0]); }
  [[nodiscard]] int cols() const {
    return shape.empty() ? 0
                         : static_cast<int>(std::accumulate(shape.begin() + 1, shape.end(),
                                                            int64_t{1}, std::multiplies<>()));
  }
  [[nodiscard]] std::span<const float> row(int64_t index) const {
    return values.subspan(index * cols(), cols());
  }
  [[nodiscard]] SharedArray row_range(int64_t first, int64_t count) const {
    SharedArray part{shape, values.subspan(first * cols(), count * cols()), owner};
    part.shape[0] = count;
    return part;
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
  [[nodiscard]] Array copy() const { return take_rows(0, rows()); }
};

}  // namespace evs
