#include "host/io/array_view.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>

#include "evs/error.h"
#include "host/base/memory.h"

namespace evs {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Bfloat16 {
  uint16_t bits;
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16U); }
  explicit operator double() const { return static_cast<float>(*this); }
};

/// Calls body(a value of the element's type). The types are in the order of the enumeration.
template <class Body>
void with_type(Element element, const Body& body) {
  const auto among = [&]<class... T>(T... values) {
    int index = 0;
    ((index++ == static_cast<int>(element) ? body(values) : void()), ...);
  };
  among(uint8_t{}, int8_t{}, uint16_t{}, int16_t{}, uint32_t{}, int32_t{}, uint64_t{}, int64_t{},
        _Float16{}, Bfloat16{}, 0.0F, 0.0, 0.0L);
}

template <class T, bool kBigEndian, class Out>
void convert_values(const char* first, int64_t stride, std::span<Out> line) {
  for (int64_t i = 0; i < std::ssize(line); ++i) {
    std::array<char, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), first + i * stride, sizeof(T));
    if (kBigEndian) std::ranges::reverse(bytes);
    line[i] = static_cast<Out>(std::bit_cast<T>(bytes));
  }
}

}  // namespace

int64_t size_of(Element element) {
  int64_t size = 0;
  with_type(element, [&](auto value) { size = sizeof value; });
  return size;
}

Element integer_element(int64_t bytes, bool is_signed) {
  const auto size = static_cast<uint64_t>(bytes);
  if (size > 8 || !std::has_single_bit(size))
    throw InputError(fmt::format("whole numbers of {} bytes cannot be read", bytes));
  return static_cast<Element>(2 * std::countr_zero(size) + (is_signed ? 1 : 0));
}

double value_count(const Shape& shape) {
  double count = 1;
  for (const int64_t size : shape) count *= static_cast<double>(size);
  return count;
}

ArrayView::ArrayView(SharedBytes data, Element element, Shape shape, Order order, bool big_endian)
    : owner_(std::move(data.owner)),
      first_(data.bytes.data()),
      element_(element),
      big_endian_(big_endian),
      shape_(std::move(shape)),
      strides_(shape_.size()) {
  if (std::ranges::any_of(shape_, [](int64_t size) { return size <= 0; }))
    throw InputError("it is empty: its shape is " + format_shape(shape_));
  int64_t stride = size_of(element);
  const double needed = value_count(shape_) * static_cast<double>(stride);
  if (needed > static_cast<double>(data.bytes.size())) {
    throw InputError(fmt::format("it is cut off: it holds {} bytes of data, not {:.0f}",
                                 data.bytes.size(), needed));
  }
  for (int i = 0; i < rank(); ++i) {
    const int axis = order == Order::kColumnMajor ? i : rank() - 1 - i;
    strides_[axis] = std::exchange(stride, stride * shape_[axis]);
  }
}

ArrayView::ArrayView(std::shared_ptr<const void> owner, const void* first, Element element,
                     Shape shape, Shape strides)
    : owner_(std::move(owner)),
      first_(static_cast<const char*>(first)),
      element_(element),
      shape_(std::move(shape)),
      strides_(std::move(strides)) {
  if (value_count(shape_) == 0)
    throw InputError("the array is empty: its shape is " + format_shape(shape_));
}

ArrayView ArrayView::slice(int axis, int64_t first, int64_t count, int64_t step) const {
  ArrayView part = *this;
  part.first_ += first * strides_[axis];
  part.shape_[axis] = count;
  part.strides_[axis] *= step;
  return part;
}

ArrayView ArrayView::spaced(int axis, int64_t most) const {
  const int64_t count = std::min(most, shape_[axis]);
  return slice(axis, 0, count, shape_[axis] / count);
}

ArrayView ArrayView::at(int axis, int64_t index) const {
  ArrayView part = slice(axis, index, 1);
  part.shape_.erase(part.shape_.begin() + axis);
  part.strides_.erase(part.strides_.begin() + axis);
  return part;
}

ArrayView ArrayView::permuted(const std::vector<int>& axes) const {
  ArrayView turned = *this;
  turned.shape_.clear();
  turned.strides_.clear();
  for (const int axis : axes) {
    turned.shape_.push_back(axis < 0 ? 1 : shape_[axis]);
    turned.strides_.push_back(axis < 0 ? 0 : strides_[axis]);
  }
  return turned;
}

ArrayView ArrayView::unflattened(int axis, Order pixel_order) const {
  ArrayView split = *this;
  const int64_t side = square_side(shape_[axis]);
  split.shape_[axis] = side;
  split.shape_.insert(split.shape_.begin() + axis, side);
  split.strides_.insert(split.strides_.begin() + axis, strides_[axis]);
  split.strides_[pixel_order == Order::kRowMajor ? axis : axis + 1] *= side;
  return split;
}

template <class Out>
void ArrayView::convert(const char* first, int64_t stride, std::span<Out> line) const {
  with_type(element_, [&]<class T>(T) {
    (big_endian_ ? convert_values<T, true, Out> : convert_values<T, false, Out>)(first, stride,
                                                                                 line);
  });
}

const char* ArrayView::address(std::span<const int64_t> places) const {
  return first_ + std::inner_product(places.begin(), places.end(), strides_.begin(), int64_t{0});
}

void ArrayView::read_line(std::initializer_list<int64_t> places, std::span<float> line) const {
  convert(address(places), strides_.back(), line);
}

void ArrayView::read_line(std::initializer_list<int64_t> places, std::span<double> line) const {
  convert(address(places), strides_.back(), line);
}

std::optional<SharedArray> ArrayView::in_place() const {
  if (element_ != Element::kFloat || big_endian_) return std::nullopt;
  size_t count = 1;
  for (int axis = rank() - 1; axis >= 0; count *= shape_[axis--]) {
    if (shape_[axis] > 1 && std::cmp_not_equal(strides_[axis], count * sizeof(float)))
      return std::nullopt;
  }
  return SharedArray{shape_, {reinterpret_cast<const float*>(first_), count}, owner_};
}

Array ArrayView::to_array() const {
  require_host_memory(value_count(shape_) * sizeof(float), "its values");
  Array array(shape_);
  // Trailing axes that follow on in memory are read as one line.
  int outer = std::max(rank() - 1, 0);
  const int64_t stride = shape_.empty() ? 0 : strides_.back();
  int64_t length = shape_.empty() ? 1 : shape_.back();
  while (outer > 0 && strides_[outer - 1] == stride * length) length *= shape_[--outer];

  Shape places(outer);
  for (int64_t first = 0; first < std::ssize(array.values); first += length) {
    convert(address(places), stride, std::span(array.values).subspan(first, length));
    for (int axis = outer - 1; axis >= 0 && ++places[axis] == shape_[axis]; --axis)
      places[axis] = 0;
  }
  return array;
}

}  // namespace evs
