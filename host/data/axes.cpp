#include "host/data/axes.h"

#include <fmt/format.h>

#include <array>

#include "host/data/structure.h"

namespace evs {
namespace {

using Values = std::function<ArrayView()>;
constexpr int64_t kMostChannels = 4096;

double aspect(int64_t a, int64_t b) {
  return static_cast<double>(std::max(a, b)) / static_cast<double>(std::min(a, b));
}

/// For a matrix that shows no picture: rows of patches, or signals either way round.
std::string rows_by_shape(const Shape& shape, const AxisHints& hints) {
  const bool square = square_side(shape[1]) > 0 && shape[1] <= kMostChannels;
  const bool wide = shape[1] >= std::max<int64_t>(256, 10 * shape[0]) ||
                    (shape[1] > kMostChannels && shape[1] > shape[0]);
  if (wide && (!square || shape[0] < 10 || hints.signals_expected)) return "cn";
  return square ? "np" : "nc";
}

std::string matrix_axes(const Shape& shape, const Values& values, const AxisHints& hints) {
  const bool flattened = square_side(shape[0]) > 0 || square_side(shape[1]) > 0;
  if (!flattened && !hints.may_be_signals) return "hw";
  const ArrayView matrix = values();
  // A few channels can resemble a grid by chance, but not as strongly as digits or faces do.
  if (hints.signals_expected && hints.may_be_signals && shape[1] <= 256 &&
      shape[0] >= 10 * shape[1] && has_lopsided_covariance(matrix))
    return shape[1] > 25 && has_pixel_grid(matrix, 0.5) ? "np" : "nc";
  const bool oblong = aspect(shape[0], shape[1]) > (hints.rows_expected ? 4 : 8);
  const bool smooth = std::min(shape[0], shape[1]) >= 32 && slice_correlation(matrix, 0) > 0.3 &&
                      slice_correlation(matrix, 1) > 0.3;
  // A grating's stripes, or a long recording's rhythms, could pass for the rows of a picture.
  if (smooth && !oblong && !hints.rows_expected) return "hw";
  const auto may_be_pixels = [&](int axis) {
    return !hints.signals_expected || !hints.may_be_signals ||
           shape[axis] <= std::min(kMostChannels, 10 * shape[1 - axis]);
  };
  if (may_be_pixels(1) && has_pixel_grid(matrix)) return "np";
  if (may_be_pixels(0) && has_pixel_grid(matrix.permuted({1, 0}))) return "pn";

  if (!hints.may_be_signals || (!oblong && (smooth || !hints.rows_expected))) return "hw";
  if (smooth && !hints.rows_expected && !hints.signals_expected) return "hw";  // a panorama
  if (hints.order == Order::kColumnMajor && !hints.signals_expected && square_side(shape[0]) > 0)
    return "pn";
  return rows_by_shape(shape, hints);
}

/// Which of the first and the last of three axes counts the images.
std::string stack_axes(const Shape& shape, const ArrayView& stack, Order order) {
  const std::array alike{slice_correlation(stack, 0), slice_correlation(stack, 1),
                         slice_correlation(stack, 2)};
  const auto breaks_at = [&](int axis) {
    return alike[axis] < 0.35 && std::min(alike[1], alike[2 - axis]) > alike[axis] + 0.25;
  };
  if (breaks_at(0) || breaks_at(2)) return breaks_at(0) ? "nhw" : "hwn";
  // The frames of a movie are alike too, so the shape must tell.
  const double if_first = aspect(shape[1], shape[2]);
  const double if_last = aspect(shape[0], shape[1]);
  if ((if_first == 1) != (if_last == 1)) return if_first == 1 ? "nhw" : "hwn";
  if ((if_first <= 2) != (if_last <= 2)) return if_first <= 2 ? "nhw" : "hwn";
  return order == Order::kColumnMajor ? "hwn" : "nhw";
}

/// Three scenes are unlike each other, but a scene's three colours are not.
std::string three_axes(const Shape& shape, const Values& values, const AxisHints& hints) {
  if (hints.rows_expected && shape[1] == shape[2] && shape[1] <= 64 && shape[0] > 3) return "nhw";
  const ArrayView array = values();
  const bool bytes = array.element() == Element::kUint8;
  const auto are_colours = [&](int axis) {
    return slice_correlation(array.slice(axis, 0, 3), axis) > 0.5;
  };
  if (shape[2] == 3 && (bytes || are_colours(2))) return "hwc";
  if (shape[2] == 4 && are_colours(2) && slice_correlation(array.slice(2, 2, 2), 2) < 0.2)
    return "hwc";
  if (shape[0] == 3 && are_colours(0)) return "chw";
  return stack_axes(shape, array, hints.order);
}

std::string four_axes(const Shape& shape, const Values& values, const AxisHints& hints) {
  const auto likeliest =
      hints.order == Order::kColumnMajor ? std::array{2, 3, 1, 0} : std::array{3, 1, 2, 0};
  for (const int channels : {3, 4}) {
    for (const int axis : likeliest) {
      if (shape[axis] != channels) continue;
      const ArrayView array = values();
      if (channels == 4 && slice_correlation(array.slice(axis, 2, 2), axis) >= 0.2) continue;
      Shape rest = shape;
      rest.erase(rest.begin() + axis);
      return stack_axes(rest, array.at(axis, 0), hints.order).insert(axis, "c");
    }
  }
  return "";
}

std::vector<int> long_axes(const Shape& shape) {
  std::vector<int> axes;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  return axes;
}

/// Adds letters for the axes of size 1.
Axes with_short_axes(std::string letters, const Shape& shape) {
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1)
      letters.insert(axis, letters.find('c') == std::string::npos && axis > 0 ? "c" : "n");
  }
  return {letters, shape};
}

/// The view with just the wanted axes, in that order. One that it lacks has size 1.
ArrayView in_order(ArrayView array, Axes axes, Order order, std::string_view wanted) {
  if (const size_t at = axes.letters.find('p'); at != std::string::npos) {
    // Columns of pixels come from MATLAB, whatever file they are in now.
    const bool by_columns = order == Order::kColumnMajor || axes.letters.starts_with("pn");
    array = array.unflattened(static_cast<int>(at),
                              by_columns ? Order::kColumnMajor : Order::kRowMajor);
    axes.letters.replace(at, 1, "hw");
  }
  std::vector<int> places(wanted.size(), -1);
  for (int axis = 0; axis < array.rank(); ++axis) {
    const size_t place = wanted.find(axes.letters[axis]);
    if (place != std::string::npos && array.shape()[axis] > 1) places[place] = axis;
  }
  return array.permuted(places);
}

}  // namespace

int64_t Axes::size(char letter) const {
  int64_t product = 1;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    product *= letters[axis] == letter ? shape[axis] : 1;
  return product;
}

Axes given_axes(const std::string& letters, const Shape& shape) {
  const auto count = [&](char letter) { return std::ranges::count(letters, letter); };
  const bool pictures = count('h') == count('w') && count('h') + count('p') == 1;
  if (letters.find_first_not_of("nhwcp") != std::string::npos || count('c') > 1 ||
      (!pictures && letters != "nc" && letters != "cn")) {
    throw InputError(
        fmt::format("data.axes must be letters such as nhw, hwn, hwc or pn for images, or nc or cn "
                    "for signals, not \"{}\"",
                    letters));
  }
  Axes axes{letters, shape};
  // MATLAB drops a last axis of size 1, and users leave out any.
  const bool fits_long_axes = letters.size() == long_axes(shape).size();
  if (letters.size() < shape.size() && fits_long_axes) axes = with_short_axes(letters, shape);
  if (pictures && letters.size() == shape.size() + 1 && letters.ends_with('n'))
    axes.letters.pop_back();
  const auto misfit = [&](const std::string& why) {
    return InputError(fmt::format("data.axes={} does not fit the shape {}: {}", letters,
                                  format_shape(shape), why));
  };
  if (axes.letters.size() != shape.size()) throw misfit("it needs a letter for each axis");
  if (axes.has('p') && axes.height() == 0)
    throw misfit(fmt::format("{} pixels do not make a square", axes.size('p')));
  if (pictures && axes.size('c') > 4) throw misfit("c has 1 to 4 colours, or use n for it");
  return axes;
}

Axes infer_axes(const Shape& shape, const Values& values, const AxisHints& hints) {
  const std::vector<int> kept = long_axes(shape);
  Shape sizes;
  for (const int axis : kept) sizes.push_back(shape[axis]);
  const Values squeezed = [&] { return values().permuted(kept); };
  std::string letters;
  if (shape.size() == 2 && kept.size() == 1 && hints.may_be_signals)
    return {shape[0] == 1 ? "cn" : "nc", shape};
  if (kept.size() == 2) {
    AxisHints own = hints;  // [1, height, width] is a picture
    own.may_be_signals = hints.may_be_signals && shape.size() == 2;
    letters = matrix_axes(sizes, squeezed, own);
  }
  if (kept.size() == 3) letters = three_axes(sizes, squeezed, hints);
  if (kept.size() == 4) letters = four_axes(sizes, squeezed, hints);
  if (!letters.empty()) return with_short_axes(letters, shape);
  if (kept.size() < 2)
    throw InputError(
        fmt::format("it has the shape {}, but images, patches and signals need two axes or more",
                    format_shape(shape)));
  throw InputError(
      fmt::format("nothing shows which axes of {} are height and width. Give data.axes a letter "
                  "for each: h and "
                  "w, c for colours, and n for all that count images, as in {}",
                  format_shape(shape),
                  std::string(shape.size() - 2, 'n')
                      .insert(hints.order == Order::kColumnMajor ? 0 : shape.size() - 2, "hw")));
}

ArrayView image_at(const ArrayView& array, const Axes& axes, Order order, int64_t index) {
  ArrayView image = array;
  for (int i = 0; i < array.rank(); ++i) {
    const int axis = order == Order::kColumnMajor ? i : array.rank() - 1 - i;
    if (axes.letters[axis] != 'n') continue;
    image = image.slice(axis, index % array.shape()[axis], 1);
    index /= array.shape()[axis];
  }
  return in_order(image, axes, order, "hwc");
}

ArrayView rows_of(const ArrayView& array, const Axes& axes, Order order) {
  return in_order(array, axes, order, axes.are_signals() ? "nc" : "nhw");
}

}  // namespace evs
