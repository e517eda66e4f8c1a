#pragma once

// What each axis of an array is for, as a letter: n counts images, patches or samples; h and w are
// height and width; p is a square's pixels, flattened; c is colours or channels; t is the frames of
// a ready clip.

#include "evs/data.h"
#include "host/io/variables.h"

namespace evs {

struct Axes {
  std::string letters;
  Shape shape;
  std::string doubt;  ///< what else they could be, with the setting for that; or empty

  [[nodiscard]] bool has(char letter) const { return letters.contains(letter); }
  /// The product of the axes with that letter.
  [[nodiscard]] int64_t size(char letter) const;
  [[nodiscard]] int64_t height() const { return has('p') ? square_side(size('p')) : size('h'); }
  [[nodiscard]] int64_t width() const { return has('p') ? square_side(size('p')) : size('w'); }
  [[nodiscard]] bool are_signals() const { return !has('p') && !has('h'); }
  /// Of one ready patch, clip or signal.
  [[nodiscard]] InputShape of_row() const;
};

/// What is known of an array apart from its shape and values.
struct AxisHints {
  Order order = Order::kRowMajor;
  bool rows_expected =
      false;  ///< it is a .npy that stands alone, so patches or signals are likeliest
  bool may_be_signals = false;
  bool signals_expected = false;  ///< by the model
  bool may_be_clips = false;
  bool three_are_colours = true;  ///< and not the frames of a clip
  bool clips_expected = false;
};

/// Throws InputError if the letters do not fit the shape.
Axes given_axes(const std::string& letters, const Shape& shape);

/// From the shape and, where that is not enough, from the values, which it asks `values` for.
/// Throws InputError if nothing tells.
Axes infer_axes(const Shape& shape, const std::function<ArrayView()>& values,
                const AxisHints& hints);

/// Image number `index`, as [height, width, channels].
ArrayView image_at(const ArrayView& array, const Axes& axes, Order order, int64_t index);

/// In the shape of_row().rows(count), of an array with one long n.
ArrayView rows_of(const ArrayView& array, const Axes& axes, Order order);

}  // namespace evs
