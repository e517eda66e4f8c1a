#include "host/io/axes.h"

#include <fmt/format.h>

#include <array>

#include "host/io/structure.h"

namespace evs {
namespace {

using LoadValues = std::function<ArrayView()>;
constexpr int64_t kMostChannels = 4096;
/// Slices that are correlated by more than this are neighbours in one picture.
constexpr double kNeighbourly = 0.3;

struct Guess {
  std::string letters;
  std::string doubt;
};

double aspect(int64_t a, int64_t b) {
  return static_cast<double>(std::max(a, b)) / static_cast<double>(std::min(a, b));
}

/// Whether cameras and screens have that shape.
bool is_common(double ratio) {
  return std::ranges::any_of(std::array{1.0, 5.0 / 4, 4.0 / 3, 3.0 / 2, 16.0 / 9, 2.0},
                             [&](double one) { return std::abs(ratio - one) < 0.005; });
}

/// The matrix with its values for one item along the rows.
ArrayView along(const ArrayView& matrix, int axis) { return matrix.permuted({1 - axis, axis}); }

/// A few channels can resemble a grid by chance, but not as strongly as digits or faces do.
bool are_channels(const ArrayView& rows) {
  const Shape& shape = rows.shape();
  return shape[1] <= 256 && shape[0] >= 4 * shape[1] && has_lopsided_covariance(rows) &&
         (shape[1] <= 25 || !has_pixel_grid(rows, 0.5));
}

/// For a matrix that shows no picture: rows of patches, or signals either way round.
std::string rows_by_shape(const Shape& shape, const AxisHints& hints) {
  const bool square = square_side(shape[1]) > 0 && shape[1] <= kMostChannels;
  const bool wide = shape[1] >= std::max<int64_t>(256, 10 * shape[0]) ||
                    (shape[1] > kMostChannels && shape[1] > shape[0]);
  if (hints.order == Order::kColumnMajor && !hints.signals_expected && square_side(shape[0]) > 0)
    return "pn";
  if (wide && (!square || shape[0] < 10 || hints.signals_expected)) return "cn";
  return square ? "np" : "nc";
}

/// Only grey squares can be unflattened. Others must not pass for one picture.
void refuse_other_flattening(const ArrayView& matrix, bool smooth, Order order) {
  for (const int axis : {0, 1}) {
    const int64_t line = flattened_line(along(matrix, axis), smooth);
    if (line == 0) continue;
    throw InputError(
        fmt::format("each {} of {} seems to be a flattened picture that is in colour or not "
                    "square, with {} lines of {} values. "
                    "Reshape it to {}; or if it is one picture, set data.axes=hw",
                    axis == 0 ? "column" : "row", format_shape(matrix.shape()),
                    matrix.shape()[axis] / line, line,
                    order == Order::kColumnMajor ? "height x width (x 3) x count"
                                                 : "[count, height, width (, 3)]"));
  }
}

/// "np" or "pn" if it holds flattened squares, and otherwise nothing.
std::string flattened_squares(const ArrayView& matrix, bool smooth, bool signals_likely) {
  const Shape& shape = matrix.shape();
  for (const int axis : {1, 0}) {
    // A long recording's rhythms, or a grating's stripes, could pass for the rows of a picture.
    if (signals_likely && shape[axis] > std::min(kMostChannels, 10 * shape[1 - axis])) continue;
    const ArrayView rows = along(matrix, axis);
    if (has_pixel_grid(rows) && (!smooth || flattened_line(rows, true) == square_side(shape[axis])))
      return axis == 1 ? "np" : "pn";
  }
  return "";
}

std::string matrix_axes(const Shape& shape, const ArrayView& matrix, const AxisHints& hints) {
  const bool signals_likely = hints.signals_expected && hints.may_be_signals;
  if (signals_likely && shape[0] >= 256 && are_channels(matrix)) return "nc";
  if (signals_likely && shape[1] >= 256 && are_channels(along(matrix, 0))) return "cn";
  const bool oblong = aspect(shape[0], shape[1]) > (hints.rows_expected ? 4 : 8);
  const auto [least, most] =
      std::minmax({slice_correlation(matrix, 0), slice_correlation(matrix, 1)});
  // A grating's lines are all the same one way, and flat the other.
  const bool smooth =
      std::min(shape[0], shape[1]) >= 32 && (least > kNeighbourly || (most > 0.999 && least == 0));
  const bool like_one_picture = smooth && !oblong && !hints.rows_expected;
  if (std::string letters = flattened_squares(matrix, like_one_picture, signals_likely);
      !letters.empty())
    return letters;
  // Rows of a .npy are used as they are, whatever they show.
  if (!hints.rows_expected && !signals_likely)
    refuse_other_flattening(matrix, like_one_picture, hints.order);

  if (!hints.may_be_signals || (!oblong && (smooth || !hints.rows_expected))) return "hw";
  if (smooth && !hints.rows_expected && !hints.signals_expected) return "hw";  // a panorama
  return rows_by_shape(shape, hints);
}

/// Whether the first or the last of three axes counts the images.
Guess stack_axes(const Shape& shape, const ArrayView& stack, Order order) {
  const std::array alike{slice_correlation(stack, 0), slice_correlation(stack, 1),
                         slice_correlation(stack, 2)};
  const auto counted_by = [](int axis) { return std::string(axis == 0 ? "nhw" : "hwn"); };
  const auto picture_aspect = [&](int axis) { return aspect(shape[1], shape[2 - axis]); };
  const int usual = order == Order::kColumnMajor ? 2 : 0;
  const int other = 2 - usual;
  for (const int axis : {usual, other}) {
    if (alike[axis] < 0.35 && std::min(alike[1], alike[2 - axis]) > alike[axis] + 0.25)
      return {counted_by(axis)};
  }
  // The frames of a movie are alike too. Few pictures are more than twice as long as they are wide.
  if ((picture_aspect(usual) <= 2) != (picture_aspect(other) <= 2))
    return {counted_by(picture_aspect(usual) <= 2 ? usual : other)};
  const bool only_other_is_square = picture_aspect(other) == 1 && picture_aspect(usual) > 1;
  if (std::ranges::max(alike) < kNeighbourly)
    return {counted_by(only_other_is_square ? other : usual)};
  // Scenes change about as fast across as down, so time is the axis that differs from the middle
  // one.
  const auto oddness = [&](int axis) {
    return std::abs(std::log((1.0001 - alike[axis]) / (1.0001 - alike[1])));
  };
  const bool by_shape = is_common(picture_aspect(other)) && !is_common(picture_aspect(usual)) &&
                        oddness(usual) < oddness(other) + 1;
  const int chosen = by_shape || oddness(other) > oddness(usual) + 1 ? other : usual;
  const bool sure = chosen == usual && oddness(usual) > oddness(other) + 0.5;
  return {counted_by(chosen),
          sure ? ""
               : fmt::format(
                     "its {} axis could be the one that counts the images; data.axes says which",
                     chosen == 0 ? "last" : "first")};
}

/// Three scenes are unlike each other, but a scene's three colours are not.
Guess three_axes(const Shape& shape, const LoadValues& values, const AxisHints& hints) {
  if (hints.rows_expected && shape[1] == shape[2] && shape[1] <= 64 && shape[0] > 3) return {"nhw"};
  const ArrayView array = values();
  const auto are_colours = [&](int axis) {
    return slice_correlation(array.slice(axis, 0, 3), axis) > 0.5;
  };
  if (shape[2] == 3 && are_colours(2)) return {"hwc"};
  if (shape[2] == 3 && array.element() == Element::kUint8)
    return {"hwc",
            "its three planes are not much alike; if they are three scenes, set data.axes=hwn"};
  if (shape[2] == 4 && are_colours(2) && slice_correlation(array.slice(2, 2, 2), 2) < 0.2)
    return {"hwc"};
  if (shape[0] == 3 && are_colours(0)) return {"chw"};
  return stack_axes(shape, array, hints.order);
}

Guess four_axes(const Shape& shape, const LoadValues& values, const AxisHints& hints) {
  const auto likeliest =
      hints.order == Order::kColumnMajor ? std::array{2, 3, 1, 0} : std::array{3, 1, 2, 0};
  for (const int channels : {3, 4}) {
    for (const int axis : likeliest) {
      if (shape[axis] != channels) continue;
      const ArrayView array = values();
      // Alpha is unlike any colour.
      if (channels == 4 && slice_correlation(array.slice(axis, 2, 2), axis) >= 0.2) continue;
      Shape rest = shape;
      rest.erase(rest.begin() + axis);
      // Height and width lie side by side.
      if (axis == 1 || axis == 2) return {axis == 1 ? "nchw" : "hwcn"};
      Guess guess = stack_axes(rest, array.at(axis, 0), hints.order);
      guess.letters.insert(axis, "c");
      return guess;
    }
  }
  return {};
}

/// Ready clips have NumPy's order, with small squares last or before the colours.
std::string clip_axes(const Shape& shape, const AxisHints& hints) {
  const auto is_patch = [&](size_t axis) {
    return shape[axis] == shape[axis + 1] && shape[axis] > 3 && shape[axis] <= 64;
  };
  if (!hints.may_be_clips || shape[0] < 10) return "";
  if (shape.size() == 5 && shape[2] == 3 && is_patch(3)) return "ntchw";
  if (shape.size() == 5 && shape[4] == 3 && is_patch(2)) return "nthwc";
  if (shape.size() != 4 || !is_patch(2)) return "";
  const bool colours =
      shape[1] == 3 ? hints.three_are_colours : shape[1] == 4 && !hints.clips_expected;
  return colours ? "" : "nthw";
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
    if (shape[axis] == 1) letters.insert(axis, !letters.contains('c') && axis > 0 ? "c" : "n");
  }
  return {letters, shape};
}

/// The view with just the wanted axes, in that order. One that it lacks has size 1.
ArrayView in_order(ArrayView array, Axes axes, Order order, std::string_view wanted) {
  if (const size_t at = axes.letters.find('p'); at != std::string::npos) {
    array = array.unflattened(static_cast<int>(at), order);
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

InputShape Axes::of_row() const {
  const auto count = [](int64_t size) {
    return static_cast<int>(std::min<int64_t>(size, INT_MAX));
  };
  if (are_signals()) return {.channels = count(size('c'))};
  return {count(size('t')), count(size('c')), count(height()), count(width())};
}

Axes given_axes(const std::string& letters, const Shape& shape) {
  const auto count = [&](char letter) { return std::ranges::count(letters, letter); };
  const bool pictures = count('h') == count('w') && count('h') + count('p') == 1;
  if (letters.find_first_not_of("nhwcpt") != std::string::npos || count('c') > 1 ||
      count('t') > 1 || (!pictures && letters != "nc" && letters != "cn")) {
    throw InputError(
        fmt::format("data.axes must be letters such as nhw, hwn, hwc or pn for images, nthw for "
                    "clips, or nc or cn "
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

Axes infer_axes(const Shape& shape, const LoadValues& values, const AxisHints& hints) {
  const std::vector<int> kept = long_axes(shape);
  Shape sizes;
  for (const int axis : kept) sizes.push_back(shape[axis]);
  const LoadValues squeezed = [&] { return values().permuted(kept); };
  Guess guess;
  if (shape.size() == 2 && kept.size() == 1 && hints.may_be_signals)
    return {shape[0] == 1 ? "cn" : "nc", shape};
  if (kept.size() == 2) {
    AxisHints own = hints;  // [1, height, width] is a picture
    own.may_be_signals = hints.may_be_signals && shape.size() == 2;
    guess = {matrix_axes(sizes, squeezed(), own)};
  }
  if (kept.size() == 3) guess = three_axes(sizes, squeezed, hints);
  if (kept.size() >= 4) guess = {clip_axes(sizes, hints)};
  if (kept.size() == 4 && guess.letters.empty()) guess = four_axes(sizes, squeezed, hints);
  if (!guess.letters.empty())
    return {with_short_axes(guess.letters, shape).letters, shape, guess.doubt};
  if (kept.size() < 2) {
    throw InputError(
        fmt::format("it has the shape {}, but images, patches and signals need two axes or more",
                    format_shape(shape)));
  }
  throw InputError(
      fmt::format("nothing shows which axes of {} are height and width. Give data.axes a letter "
                  "for each: h and "
                  "w, c for colours, and n for all that count images, as in {}. In ready clips, t "
                  "is the frames",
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
  // Whole images in columns come from MATLAB, whatever file they are in now.
  return in_order(image, axes, axes.letters.starts_with("pn") ? Order::kColumnMajor : order, "hwc");
}

ArrayView rows_of(const ArrayView& array, const Axes& axes, Order order) {
  if (axes.are_signals()) return in_order(array, axes, order, "nc");
  return in_order(
      array, axes, order,
      fmt::format("n{}{}hw", axes.size('t') > 1 ? "t" : "", axes.size('c') > 1 ? "c" : ""));
}

}  // namespace evs
