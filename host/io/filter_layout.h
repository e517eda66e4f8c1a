#pragma once

// Which axis of an array counts the filters, and which are their pixels.

#include "host/config/section.h"
#include "host/data/colour.h"
#include "host/io/array_view.h"

namespace evs {

enum class FilterAxis : uint8_t { kAuto, kRows, kColumns, kSingle };
enum class PixelOrder : uint8_t { kAuto, kRows, kColumns };

/// How a file of filters is read.
struct FilterSettings : Section {
  std::string variable = text("analysis.variable", Role::kAnalysis,
                              "which array of a file holds the filters, such as `A` or `A,W`; if "
                              "empty, the only one that could");
  FilterAxis layout =
      choice<FilterAxis>("analysis.layout", {"auto", "rows", "columns", "single"}, Role::kAnalysis,
                         "whether the first axis counts the filters, or the last does, or "
                         "the array is one filter; with `auto` its shape and values decide");
  PixelOrder pixel_order = choice<PixelOrder>(
      "analysis.pixel_order", {"auto", "rows", "columns"}, Role::kAnalysis,
      "how each filter was flattened: row by row as in Python, or column by column "
      "as in MATLAB; `auto` takes MATLAB's for a .mat and for filters in columns");
  ColourSpace colour = choice<ColourSpace>(
      "data.colour", {"grey", "rgb", "cones"}, ColourSpace::kRgb, Role::kAnalysis,
      "what the filters' three colours are, if they have any; `grey` takes their mean");
  int frames = whole("data.frames", 0, {0, 1000}, Role::kAnalysis,
                     "the length of the second axis of filters in space and time; with 0, an "
                     "axis of 3 is colours and one of another length is frames");
};

struct FilterLayout {
  std::string name;  ///< as analysis.layout has it
  ArrayView
      filters;  ///< [units, colours, height, width], or [units, frames, colours, height, width]
  std::string manner;  ///< such as "one in each row"
  std::string doubt;   ///< how it may be wrong, and the setting that decides; or empty
};

/// Whether it is [units, frames, n, n] or [units, frames, 3, n, n], given data.frames.
bool is_space_time(const Shape& shape, int frames);
/// Whether any layout could make filters on pixels of it.
bool could_be_filters(const Shape& shape);
/// Whether it is the shape of a network's layer that looks at pixels.
bool is_first_convolution(const Shape& shape);

/// Throws InputError, with the cause alone, if none could. It needs no values, so it can come
/// first.
void require_filter_shape(const Shape& shape);

/// Follows analysis.layout and analysis.pixel_order, or else the shape and the values. `order` is
/// that of the program that saved the array. Throws InputError, with the cause alone.
FilterLayout choose_layout(const ArrayView& array, Order order, const FilterSettings& settings);

}  // namespace evs
