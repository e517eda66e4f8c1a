#include "host/io/image_arrays.h"

#include <fmt/format.h>

#include <optional>

#include "host/io/structure.h"

namespace evs {
namespace {

/// Its axes' sizes from the largest down, and at least three of them.
Shape sorted_sizes(Shape shape) {
  shape.resize(std::max<size_t>(shape.size(), 3), 1);
  std::ranges::sort(shape, std::greater());
  return shape;
}

bool is_table(const Variable& variable) {
  return variable.flaw.empty() && sorted_sizes(variable.shapes.front())[1] > 1;
}

/// The short axes, which may be colours, are the same.
bool differ_in_size_only(const Shape& a, const Shape& b) {
  return std::ranges::equal(a, b,
                            [](int64_t x, int64_t y) { return x == y || std::min(x, y) > 4; });
}

/// "image" of image1, image2, ...
std::string stem_of(const Variable& variable) {
  return variable.name.substr(0, variable.name.find_last_not_of("0123456789") + 1);
}

void require_usable(const Variable& variable) {
  if (!variable.flaw.empty())
    throw InputError(
        fmt::format("{} {}", variable.name.empty() ? "it" : variable.name, variable.flaw));
}

/// Leaves only those that pass, unless none does.
template <class Test>
void prefer(std::vector<Variable>& variables, const Test& test) {
  if (variables.size() < 2) return;
  std::vector<Variable> passed;
  std::ranges::copy_if(variables, std::back_inserter(passed), test);
  if (!passed.empty()) variables = std::move(passed);
}

/// A small variable is looked at several times, and unpacked only once.
void keep_loaded(Variable& variable) {
  if (variable.values() > 3e7) return;
  variable.load = [views = variable.load()] { return views; };
  variable.load_part = nullptr;
}

/// The largest value if all are whole numbers from 0 to 255, and otherwise -1.
float largest_byte(const ArrayView& array) {
  float largest = 0;
  for (int64_t i = 0; i < array.shape()[0]; ++i) {
    for (const float value : array.at(0, i).to_array().values) {
      if (value < 0 || value > 255 || value != std::floor(value)) return -1;
      largest = std::max(largest, value);
    }
  }
  return largest;
}

/// Reads the images of one variable.
class ArrayPages {
 public:
  ArrayPages(const fs::path& path, ImageArray array, bool as_formerly)
      : key_(path.string() + ":" + array.variable.name),
        array_(std::move(array)),
        as_formerly_(as_formerly) {
    for (const Axes& axes : array_.axes)
      ends_.push_back((ends_.empty() ? 0 : ends_.back()) + axes.size('n'));
  }

  Picture read(int page, UnpackedFiles& unpacked) {
    const size_t member = std::ranges::upper_bound(ends_, page) - ends_.begin();
    int64_t index = page - (member > 0 ? ends_[member - 1] : 0);
    const Axes& axes = array_.axes[member];
    const ArrayView block = load_block(member, index, unpacked);
    // Python's pictures often pass through floats. In MATLAB those are usually measurements.
    std::call_once(judged_, [&] {
      if (block.element() == Element::kUint8 || array_.variable.order == Order::kColumnMajor)
        return;
      whole_bytes_ =
          largest_byte(block) >= (as_formerly_ ? 0.0F : 2.0F);  // just 0 and 1 are black and white
    });
    const bool bytes = block.element() == Element::kUint8 || whole_bytes_;
    const double deep_white = block.element() == Element::kUint16 && !as_formerly_ ? 65535 : 1;
    return {.samples = image_at(block, axes, array_.variable.order, index),
            .colours = axes.size('c') >= 3 ? 3 : 1,
            .white = bytes ? 255 : deep_white,
            .usually_srgb = bytes};
  }

 private:
  /// All of the array or, if it is large and its format allows, some images. `index` then counts in
  /// those.
  ArrayView load_block(size_t member, int64_t& index, UnpackedFiles& unpacked) const {
    constexpr double kBlockValues = 3e7;
    const Variable& variable = array_.variable;
    const Axes& axes = array_.axes[member];
    const int64_t count = axes.size('n');
    if (ends_.back() == 1) return variable.load().front();
    int axis = 0;
    while (axis < std::ssize(axes.shape) &&
           (axes.letters[axis] != 'n' || axes.shape[axis] != count))
      ++axis;
    if (!variable.load_part || axis == std::ssize(axes.shape))
      return unpacked.get(key_, member, variable.load);
    const auto each = static_cast<int64_t>(
        std::max(1.0, kBlockValues * static_cast<double>(count) / variable.values()));
    const int64_t first = index / each * each;
    index -= first;
    return unpacked.get(fmt::format("{}@{}", key_, first), 0, [&] {
      return std::vector{variable.load_part(axis, first, std::min(each, count - first))};
    });
  }

  std::string key_;
  ImageArray array_;
  bool as_formerly_;
  std::vector<int64_t> ends_;  ///< of each member's pages
  std::once_flag judged_;
  bool whole_bytes_ = false;
};

}  // namespace

int64_t ImageArray::count() const {
  int64_t total = 0;
  for (const Axes& one : axes) total += one.size('n');
  return total;
}

bool could_hold_scenes(const Variable& variable) {
  const Shape sizes = sorted_sizes(variable.shapes.front());
  if (!is_table(variable)) return false;
  if (sizes[2] == 1 && square_side(sizes[0]) >= 16) return true;  // flattened
  return sizes[1] >= 16 &&
         (sizes[2] > 1 || sizes[0] <= 8 * sizes[1] || square_side(sizes[1]) >= 16);
}

Axes ArrayChooser::axes_of(const Variable& variable, size_t member) {
  const Shape& shape = variable.shapes[member];
  const bool npy = variable.name.empty();
  if (!reading_.axes.empty()) return given_axes(reading_.axes, shape);
  if (reading_.as_formerly && !npy) return given_axes("hwn", shape);
  if (reading_.as_formerly && shape.size() == 3) return {"nhw", shape};
  if (reading_.as_formerly && shape.size() == 2)
    return {square_side(shape[1]) > 0 ? "np" : "nc", shape};
  const auto known = inferred_.find({stem_of(variable), shape});
  if (known != inferred_.end()) return known->second;
  const bool lone = alone_ && variable.shapes.size() == 1;
  std::optional<ArrayView> loaded;
  const auto values = [&] {
    if (!loaded) loaded = member == 0 ? variable.preview() : variable.load()[member];
    return *loaded;
  };
  const Axes axes = infer_axes(
      shape, values,
      {.order = variable.order,
       .rows_expected = lone && npy,
       .may_be_signals = lone,
       .signals_expected = reading_.signals_expected,
       .may_be_clips = lone && !reading_.images_wanted && variable.order == Order::kRowMajor,
       .three_are_colours = three_are_colours(reading_),
       .clips_expected = reading_.clip_frames > 0});
  return inferred_[{stem_of(variable), shape}] = axes;
}

bool ArrayChooser::shows_scenes(const Variable& variable) try {
  const Axes axes = axes_of(variable, 0);
  if (axes.are_signals()) return false;
  const ArrayView image = image_at(variable.preview(), axes, variable.order, 0).at(2, 0);
  return slice_correlation(image, 0) > 0.2 && slice_correlation(image, 1) > 0.2;
} catch (const InputError&) {
  return variable.shapes.front().size() > 3;  // if it is chosen, that error is given
}

std::vector<Variable> ArrayChooser::likeliest(std::vector<Variable> variables) {
  const std::string listing = describe(variables);
  if (variables.size() == 1) require_usable(variables.front());
  if (variables.size() > 1) std::erase_if(variables, std::not_fn(is_table));
  if (reading_.as_formerly)
    prefer(variables, [](auto& v) { return v.shapes.size() == 1 && !v.name.contains('.'); });
  if (variables.empty())
    throw InputError("it has no real array of two axes or more; it holds " + listing);
  if (const auto same = chosen_.find(listing); same != chosen_.end())
    prefer(variables, [&](auto& v) { return v.name == same->second; });
  if (!reading_.signals_expected || !alone_) {
    prefer(variables, could_hold_scenes);
    // Looking means unpacking, and among very many the user has to choose anyway.
    if (variables.size() <= 32) prefer(variables, [&](auto& v) { return shows_scenes(v); });
  }
  std::ranges::stable_sort(variables, std::greater(), &Variable::values);
  if (variables.size() > 1 && variables[0].values() < 4 * variables[1].values()) {
    throw InputError(fmt::format(
        "several of its arrays could be the data: {}. Choose with --set data.variable={}; a list "
        "such as A,B or a pattern such as 'image*' takes several",
        describe(variables), shell_word(variables[0].name)));
  }
  chosen_[listing] = variables[0].name;
  return {variables[0]};
}

std::vector<ImageArray> ArrayChooser::choose(const std::vector<Variable>& variables) {
  const bool named =
      !reading_.variable.empty() && (variables.size() != 1 || !variables[0].name.empty());
  const std::vector<Variable> chosen =
      named ? variables_named(variables, reading_.variable) : likeliest(variables);
  if (chosen.empty())
    throw InputError(fmt::format("it has no {}, which data.variable names; it holds {}",
                                 reading_.variable, describe(variables)));
  alone_ = alone_ && chosen.size() == 1;
  std::vector<ImageArray> arrays;
  for (const Variable& variable : chosen) {
    require_usable(variable);
    ImageArray& array = arrays.emplace_back(ImageArray{variable});
    if (alone_) keep_loaded(array.variable);
    for (size_t member = 0; member < variable.shapes.size(); ++member) {
      // A cell array's images differ in size, but not in the order of their axes.
      const Shape& shape = variable.shapes[member];
      const auto like = std::ranges::find_if(array.axes, [&](const Axes& one) {
        return !one.has('p') && differ_in_size_only(one.shape, shape);
      });
      array.axes.push_back(like != array.axes.end() ? Axes{like->letters, shape}
                                                    : axes_of(array.variable, member));
    }
  }
  return arrays;
}

bool holds_label_maps(const Variable& variable) {
  const ArrayView array = variable.preview();
  std::vector<int> axes(array.rank());
  std::ranges::iota(axes, 0);
  std::ranges::stable_sort(axes, std::greater(), [&](int axis) { return array.shape()[axis]; });
  return is_label_map(array.permuted({axes[0], axes[1]}));
}

bool is_ready(const ImageArray& array, const Reading& reading) {
  const Axes& axes = array.axes.front();
  if (array.axes.size() > 1 || reading.images_wanted) return false;
  if (axes.are_signals()) return true;
  const int64_t count = axes.size('n');
  const int64_t side = axes.height();
  const bool usable_colours =
      axes.size('c') == 1 || (axes.size('c') == 3 && (reading.in_colour || axes.has('t')));
  if (side != axes.width() || !usable_colours || !std::ranges::contains(axes.shape, count))
    return false;
  if (axes.has('t')) return true;
  // Bytes in colour are photographs, which still need their curve undone.
  if (axes.size('c') > 1 && side <= 64 && array.variable.preview().element() == Element::kUint8)
    return false;
  // A model that takes clips is given a movie.
  if (reading.axes.contains('h') || reading.clip_frames > 0) return false;
  if (array.variable.name.empty() && axes.letters.starts_with('n') && side <= 64)
    return count >= 10 || side < 32;
  const bool matlab_stack = array.variable.order == Order::kColumnMajor && axes.letters == "hwn";
  return side <= 20 && count >= 100 && !matlab_stack;
}

ImageStack open_images(const fs::path& path, const ImageArray& array, const Reading& reading) {
  constexpr double kMostImages = 1e8;
  double count = 0;
  for (const Axes& axes : array.axes) {
    if (axes.are_signals()) {
      throw InputError(
          fmt::format("it has the shape {} and seems to hold signals, but images or a movie of "
                      "[frames, height, width] "
                      "are needed here. If it is a picture, set data.axes=hw",
                      format_shape(axes.shape)));
    }
    if (axes.has('t')) {
      throw InputError(
          "t in data.axes is for one array of ready clips, whose frames are square. "
          "For movies, use n in its place");
    }
    require_picture_size(axes.width(), axes.height());
    count += value_count(axes.shape) / value_count({axes.height(), axes.width(), axes.size('c')});
  }
  if (count > kMostImages)
    throw InputError(
        fmt::format("it holds {:.0f} images, and the limit is {:.0f}", count, kMostImages));
  const auto pages = std::make_shared<ArrayPages>(path, array, reading.as_formerly);
  return {path, static_cast<int>(count),
          [pages](int page, UnpackedFiles& unpacked) { return pages->read(page, unpacked); }};
}

}  // namespace evs
