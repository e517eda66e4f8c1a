#include "host/io/filter_layout.h"

#include <fmt/format.h>

#include "host/io/structure.h"

namespace evs {
namespace {

constexpr int kLargestSide = 128;
constexpr int kMostUnits = 65536;

/// A way to read the array: the axis of the units, colours, height and width, or -1 for none.
/// Flattened pixels are both of the last two.
struct Way {
  std::string name;
  std::vector<int> axes;
  std::string manner;

  [[nodiscard]] bool flattened() const { return axes[2] == axes[3]; }

  [[nodiscard]] Shape sizes(const Shape& shape) const {
    Shape all;
    for (const int axis : axes) all.push_back(axis < 0 ? 1 : shape[axis]);
    if (flattened()) all[2] = all[3] = square_side(all[2]);
    return all;
  }

  [[nodiscard]] ArrayView view(const ArrayView& array, Order pixel_order) const {
    if (!flattened()) return array.permuted(axes);
    return array.permuted({axes[0], axes[1], axes[2]}).unflattened(2, pixel_order);
  }
};

std::vector<Way> ways_for(const Shape& shape) {
  std::vector<Way> ways;
  if (shape.size() == 2) {
    ways = {{"rows", {0, -1, 1, 1}, "one in each row"},
            {"columns", {1, -1, 0, 0}, "one in each column"},
            {"single", {-1, -1, 0, 1}, "the whole array"}};
  } else if (shape.size() == 3) {
    ways = {{"rows", {0, -1, 1, 2}, "counted by the first axis"},
            {"columns", {2, -1, 0, 1}, "counted by the last axis"}};
  } else if (shape.size() == 4) {
    ways = {{"rows", {0, 1, 2, 3}, "in PyTorch's order"},
            {"columns", {3, 2, 0, 1}, "in Keras's order"},
            {"rows", {0, 3, 1, 2}, "with their colours last"}};
  }
  std::erase_if(ways, [&](const Way& way) {
    const Shape sizes = way.sizes(shape);
    return sizes[0] < 1 || sizes[0] > kMostUnits || (sizes[1] != 1 && sizes[1] != 3) ||
           std::min(sizes[2], sizes[3]) < 2 || std::max(sizes[2], sizes[3]) > kLargestSide;
  });
  return ways;
}

[[noreturn]] void refuse(const Shape& shape, const std::string& layout) {
  throw InputError(fmt::format(
      "it has the shape {}, which {}. Filters are [units, height, width], [units, n*n], [n*n, "
      "units], "
      "[units, 1 or 3, height, width], [height, width, 1 or 3, units] or [units, frames, n, n]; "
      "reshape others to the "
      "first. The "
      "limits are {} filters, and 2 to {} pixels a side",
      format_shape(shape),
      layout == "auto" ? "cannot be read as filters" : "does not fit analysis.layout=" + layout,
      kMostUnits, kLargestSide));
}

/// A way, and what speaks for it.
struct Candidate {
  Way way;
  Shape sizes;
  double structure = 0;  ///< beyond what noise of that size has
  bool has_grid = false;

  [[nodiscard]] bool shows_fields() const { return structure > 0.12; }
  [[nodiscard]] bool is_square() const { return sizes[2] == sizes[3]; }
};

Candidate examine(const Way& way, const ArrayView& array) {
  const Shape sizes = way.sizes(array.shape());
  const double chance = 1 / std::sqrt(sizes[2] * sizes[3]);
  return {way, sizes, field_structure(way.view(array, Order::kRowMajor).at(1, 0)) - chance,
          way.flattened() && has_pixel_grid(array.permuted({way.axes[0], way.axes[2]}))};
}

/// Leaves only those that pass, unless none does.
template <class Test>
void prefer(std::vector<Candidate>& candidates, const Test& test) {
  if (std::ranges::any_of(candidates, test)) std::erase_if(candidates, std::not_fn(test));
}

/// What remains could not be told apart.
void narrow(std::vector<Candidate>& all, int rank) {
  // Convolutions are square, and too small to judge by their values.
  if (rank == 4) prefer(all, [](auto& c) { return c.is_square(); });
  // A fine grating can pass for a grid as small as 4 x 4.
  prefer(all, [](auto& c) { return c.has_grid && c.sizes[2] > 5; });
  const double best = std::ranges::max(all, {}, &Candidate::structure).structure;
  if (rank == 3)
    prefer(all, [&](auto& c) { return c.is_square() && (c.shows_fields() || best < 0.3); });
  prefer(all, [&](auto& c) { return c.shows_fields() && c.structure > best / 2; });
  // Cut into pieces, one smooth filter gives smooth pieces. They lack the grid that flattening
  // leaves.
  prefer(all, [](auto& c) { return c.way.name == "single" && c.shows_fields(); });
  prefer(all, [](auto& c) { return c.way.name != "single"; });
}

void refuse_other_flattening(const ArrayView& matrix) {
  for (const int axis : {0, 1}) {
    const int64_t length = matrix.shape()[axis];
    const int64_t line =
        square_side(length) > 0 ? 0 : flattened_line(matrix.permuted({1 - axis, axis}), false);
    if (line == 0) continue;
    throw InputError(fmt::format(
        "each {} of {} seems to be a flattened filter that is in colour or not square, with {} "
        "lines of {} values. Reshape it to "
        "[units, height, width] or [units, 3, height, width]",
        axis == 0 ? "column" : "row", format_shape(matrix.shape()), length / line, line));
  }
}

std::string in_words(const Candidate& c) {
  return fmt::format("{} of {} x {} pixels (analysis.layout={})", c.sizes[0], c.sizes[3],
                     c.sizes[2], c.way.name);
}

FilterLayout layout_of_stills(const ArrayView& array, Order order, const FilterSettings& settings) {
  const std::string asked =
      std::array{"auto", "rows", "columns", "single"}[static_cast<size_t>(settings.layout)];
  std::vector<Candidate> all;
  for (const Way& way : ways_for(array.shape())) {
    if (asked == "auto" || asked == way.name) all.push_back(examine(way, array));
  }
  if (all.empty()) refuse(array.shape(), asked);
  narrow(all, array.rank());
  if (order == Order::kColumnMajor)
    std::ranges::stable_partition(all, [](auto& c) { return c.way.name == "columns"; });
  const Candidate& chosen = all.front();
  if (asked == "auto" && chosen.way.flattened() && !chosen.shows_fields() && !chosen.has_grid)
    refuse_other_flattening(array);
  // A table that is not square and shows no field is more likely weights on channels.
  if (asked == "auto" && chosen.way.name == "single" && !chosen.is_square() &&
      !chosen.shows_fields())
    refuse(array.shape(), asked);

  const PixelOrder said = settings.pixel_order;
  const bool by_columns = said == PixelOrder::kAuto
                              ? order == Order::kColumnMajor || chosen.way.name == "columns"
                              : said == PixelOrder::kColumns;
  FilterLayout layout{chosen.way.name,
                      chosen.way.view(array, by_columns ? Order::kColumnMajor : Order::kRowMajor),
                      chosen.way.manner};
  if (chosen.way.flattened())
    layout.manner +=
        by_columns ? ", with their pixels column by column" : ", with their pixels row by row";

  std::vector<std::string> doubts;
  if (all.size() > 1 && all[1].way.name != chosen.way.name) {
    doubts.push_back(
        fmt::format("was read as {}, but could as well be {}. Look at the sheet of fields.",
                    in_words(chosen), in_words(all[1])));
  } else if (!chosen.shows_fields() && !chosen.has_grid &&
             (chosen.way.flattened() || array.rank() == 4) && chosen.sizes[2] >= 6) {
    doubts.push_back(
        fmt::format("was read as {}, and these look like noise. If they should not, check "
                    "analysis.layout and analysis.variable, and that the array holds no biases.",
                    in_words(chosen)));
  }
  if (chosen.way.flattened() && by_columns && said == PixelOrder::kAuto &&
      order == Order::kRowMajor) {
    doubts.emplace_back(
        "does not say how its filters were flattened, and MATLAB's order was assumed. If Python "
        "flattened them, set analysis.pixel_order=rows, or their orientations are mirrored about "
        "45 degrees.");
  }
  layout.doubt = fmt::to_string(fmt::join(doubts, " It "));
  return layout;
}

}  // namespace

bool is_first_convolution(const Shape& shape) {
  // The kernel of a deeper layer, as in [64, 64, 3, 3], could pass for the colours and the units.
  return shape.size() == 4 && std::ranges::any_of(ways_for(shape), [&](const Way& way) {
           const Shape sizes = way.sizes(shape);
           return sizes[0] > 3 && sizes[2] == sizes[3];
         });
}

bool is_space_time(const Shape& shape, int frames) {
  constexpr int kMostFrames = 64;
  const size_t rank = shape.size();
  if ((rank != 4 && (rank != 5 || shape[2] != 3)) || shape[0] < 1 || shape[0] > kMostUnits ||
      shape[rank - 2] != shape.back() || shape.back() < 2 || shape.back() > kLargestSide)
    return false;
  if (frames > 0) return frames > 1 && shape[1] == frames;
  // A network's deeper layers have this form too, but smaller kernels and more channels.
  return shape[1] > 1 && shape[1] <= kMostFrames &&
         (rank == 5 || (shape[1] != 3 && shape.back() > 5));
}

bool could_be_filters(const Shape& shape) {
  return !ways_for(shape).empty() || is_space_time(shape, 0);
}

void require_filter_shape(const Shape& shape) {
  if (!could_be_filters(shape)) refuse(shape, "auto");
}

FilterLayout choose_layout(const ArrayView& array, Order order, const FilterSettings& settings) {
  if (is_space_time(array.shape(), settings.frames)) {
    return {"rows", array.rank() == 5 ? array : array.permuted({0, 1, -1, 2, 3}),
            fmt::format("each with {} frames, the latest last", array.shape()[1])};
  }
  if (settings.frames > 1) {
    throw InputError(
        fmt::format("it has the shape {0}, but data.frames={1} needs [units, {1}, n, n] or [units, "
                    "{1}, 3, n, n]",
                    format_shape(array.shape()), settings.frames));
  }
  return layout_of_stills(array, order, settings);
}

}  // namespace evs
