#pragma once

// Numbers as a file or a decoder left them: of any type, byte order and order of axes.

#include <memory>
#include <span>
#include <string_view>

#include "host/base/shapes.h"
#include "host/base/shared_array.h"
#include "host/base/text.h"
#include "host/io/files.h"

namespace evs {

enum class Element : uint8_t {
  kUint8,
  kInt8,
  kUint16,
  kInt16,
  kUint32,
  kInt32,
  kUint64,
  kInt64,
  kHalf,
  kBfloat16,
  kFloat,
  kDouble,
  kLongDouble
};

int64_t size_of(Element element);
/// Throws InputError unless there is a whole-number type of that many bytes.
Element integer_element(int64_t bytes, bool is_signed);

/// How many values an array of this shape has. It is a double so that no header can overflow it.
double value_count(const Shape& shape);
enum class Order : uint8_t { kRowMajor, kColumnMajor };

/// Slicing and turning a view copies nothing.
class ArrayView {
 public:
  ArrayView() = default;
  /// Throws InputError if there are too few bytes for the shape.
  ArrayView(SharedBytes data, Element element, Shape shape, Order order = Order::kRowMajor,
            bool big_endian = false);

  /// Of memory that `owner` keeps alive, with strides in bytes. Throws InputError if it is empty.
  ArrayView(std::shared_ptr<const void> owner, const void* first, Element element, Shape shape,
            Shape strides);

  /// Takes over a decoder's row-major buffer.
  template <class T>
  static ArrayView of(std::vector<T> buffer, Element element, Shape shape) {
    const auto held = std::make_shared<const std::vector<T>>(std::move(buffer));
    return {{held, {reinterpret_cast<const char*>(held->data()), held->size() * sizeof(T)}},
            element,
            std::move(shape)};
  }

  [[nodiscard]] Element element() const { return element_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] int rank() const { return static_cast<int>(shape_.size()); }

  /// `count` places along an axis, every `step`-th from `first`.
  [[nodiscard]] ArrayView slice(int axis, int64_t first, int64_t count, int64_t step = 1) const;
  /// Up to `most` places along an axis, evenly spaced.
  [[nodiscard]] ArrayView spaced(int axis, int64_t most) const;
  /// One place along an axis, without that axis.
  [[nodiscard]] ArrayView at(int axis, int64_t index) const;
  [[nodiscard]] ArrayView flipped(int axis) const {
    return slice(axis, shape_[axis] - 1, shape_[axis], -1);
  }
  /// Axis i of the result is axes[i] of this view, or a new one of size 1 where that is -1. An axis
  /// that is left out gives its first place.
  [[nodiscard]] ArrayView permuted(const std::vector<int>& axes) const;
  /// Makes an axis of n * n pixels into two, for the rows and the columns.
  [[nodiscard]] ArrayView unflattened(int axis, Order pixel_order) const;

  /// The values along the last axis, at these places on all others.
  void read_line(std::initializer_list<int64_t> places, std::span<float> line) const;
  void read_line(std::initializer_list<int64_t> places, std::span<double> line) const;
  /// Throws InputError, before anything is allocated, if the copy cannot fit in memory.
  [[nodiscard]] Array to_array() const;
  /// The values where they lie, if they are float32 in C order.
  [[nodiscard]] std::optional<SharedArray> in_place() const;

 private:
  template <class Out>
  void convert(const char* first, int64_t stride, std::span<Out> line) const;
  [[nodiscard]] const char* address(std::span<const int64_t> places) const;

  std::shared_ptr<const void> owner_;
  const char* first_ = nullptr;
  Element element_ = Element::kUint8;
  bool big_endian_ = false;
  Shape shape_;
  Shape strides_;  ///< in bytes
};

}  // namespace evs
