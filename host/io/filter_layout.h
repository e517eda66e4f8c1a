#pragma once

// Which axis of an array counts the filters, and which are their pixels.

#include "evs/config.h"
#include "host/io/array_view.h"

namespace evs {

struct FilterLayout {
  std::string name;    ///< as analysis.layout has it
  ArrayView filters;   ///< [units, colours, height, width]
  std::string manner;  ///< such as "one in each row"
  std::string doubt;   ///< how it may be wrong, and the setting that decides; or empty
};

/// Whether any layout could make filters on pixels of it.
bool could_be_filters(const Shape& shape);
/// Whether it is the shape of a network's layer that looks at pixels.
bool is_first_convolution(const Shape& shape);

/// Throws InputError, with the cause alone, if none could. It needs no values, so it can come
/// first.
void require_filter_shape(const Shape& shape);

/// Follows analysis.layout and analysis.pixel_order, or else the shape and the values. `order` is
/// that of the program that saved the array. Throws InputError, with the cause alone.
FilterLayout choose_layout(const ArrayView& array, Order order, const Config& settings);

}  // namespace evs
