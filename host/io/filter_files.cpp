#include "host/io/filter_files.h"

#include <fmt/format.h>

#include "host/base/statistics.h"
#include "host/io/npy.h"

namespace evs {
namespace {

bool could_hold_filters(const Variable& variable) {
  return variable.flaw.empty() && could_be_filters(variable.shapes.front());
}

/// Of a network's tensors, only its first convolution looks at pixels. Among matrices, those with a
/// side of n * n come before small tables.
int plausibility(const Variable& variable) {
  const Shape& shape = variable.shapes.front();
  if (is_first_convolution(shape)) return 3;
  if (is_space_time(shape, 0)) return 1;  // as a deeper layer may seem to be
  const bool has_pixels = shape.size() > 2 || variable.shapes.size() > 1 ||
                          std::max(square_side(shape[0]), square_side(shape[1])) >= 4;
  return has_pixels ? 2 : 0;
}

std::vector<Variable> choose_variables(const std::vector<Variable>& all, const std::string& names) {
  const bool unnamed = all.size() == 1 && all[0].name.empty();
  if (!names.empty() && !unnamed) {
    std::vector<Variable> named = variables_named(all, names);
    if (named.empty())
      throw InputError(fmt::format("it has no {}, which analysis.variable names; it holds {}",
                                   names, describe(all)));
    return named;
  }
  if (all.size() == 1) return all;
  std::vector<Variable> possible;
  std::ranges::copy_if(all, std::back_inserter(possible), could_hold_filters);
  if (possible.empty())
    throw InputError("none of its arrays has the shape of filters; it holds " + describe(all));
  const int best = plausibility(std::ranges::max(possible, {}, plausibility));
  std::erase_if(possible, [&](auto& variable) { return plausibility(variable) < best; });
  if (possible.size() == 1) return possible;
  throw InputError(
      fmt::format("several of its arrays could be the filters: {}. Choose with --set "
                  "analysis.variable={}; a list such as A,B takes several",
                  describe(possible), shell_word(possible[0].name)));
}

/// A cell array of single filters is read as their stack.
ArrayView load_filters(const Variable& variable, int frames) {
  if (!variable.flaw.empty())
    throw InputError(
        fmt::format("{} {}", variable.name.empty() ? "it" : variable.name, variable.flaw));
  Shape shape = variable.shapes.front();
  if (variable.shapes.size() > 1) {
    if (shape.size() != 2 ||
        std::ranges::count(variable.shapes, shape) != std::ssize(variable.shapes))
      throw InputError(describe(variable) +
                       " is not single filters of one size; save the one array that holds them");
    shape.insert(shape.begin(), std::ssize(variable.shapes));
  }
  if (!is_space_time(shape, frames)) require_filter_shape(shape);
  const std::vector<ArrayView> arrays = variable.load();
  if (arrays.size() == 1) return arrays.front();
  std::vector<float> values;
  for (const ArrayView& one : arrays)
    std::ranges::copy(one.to_array().values, std::back_inserter(values));
  return ArrayView::of(std::move(values), Element::kFloat, {shape[0], 1, shape[1], shape[2]});
}

/// The level at a field's edge, which is about zero unless the field has an offset.
float edge_level(std::span<const float> field, int64_t height, int64_t width) {
  Values edge;
  for (int64_t i = 0; i < height * width; ++i) {
    if (i < width || i >= (height - 1) * width || (i + 1) % width < 2) edge.push_back(field[i]);
  }
  return static_cast<float>(median(edge));
}

/// From [units, ..., colours, height, width]. The mean over colours is the field for grey stimuli.
/// Padding goes to the right or below, so that positions stay as they were.
Array as_squares(const Array& filters, const InputShape& shape) {
  const auto sizes = filters.shape.rbegin();
  const int64_t width = sizes[0];
  const int64_t height = sizes[1];
  const int64_t averaged = sizes[2] / shape.colours;
  const int64_t side = shape.width;
  Array fields(shape.rows(filters.rows()));
  std::vector<float> mean(height * width);
  for (int64_t plane = 0; plane < int64_t{filters.rows()} * shape.planes(); ++plane) {
    const auto from = std::span(filters.values).subspan(plane * averaged * mean.size());
    for (size_t i = 0; i < mean.size(); ++i) {
      double sum = 0;
      for (int64_t colour = 0; colour < averaged; ++colour) sum += from[colour * mean.size() + i];
      mean[i] = static_cast<float>(sum / static_cast<double>(averaged));
    }
    const auto field = std::span(fields.values).subspan(plane * side * side, side * side);
    if (height != width) std::ranges::fill(field, edge_level(mean, height, width));
    for (int64_t y = 0; y < height; ++y) std::copy_n(&mean[y * width], width, &field[y * side]);
  }
  return fields;
}

std::string how_colours_were_taken(ColourSpace colour) {
  return std::array{", averaged over their colours", ", on red, green and blue",
                    ", on the L, M and S cones"}[std::to_underlying(colour)];
}

FilterSet read_set(const Input& input, const Variable& variable, const FilterSettings& settings) {
  const fs::path path = input.name;
  const FilterLayout layout =
      choose_layout(load_filters(variable, settings.frames), variable.order, settings);
  const Shape& sizes = layout.filters.shape();
  const int64_t width = sizes.back();
  const int64_t height = sizes.end()[-2];
  const bool coloured = sizes.end()[-3] > 1;
  const ColourSpace colour = coloured ? settings.colour : ColourSpace::kGrey;
  const auto side = static_cast<int>(std::max(width, height));
  const InputShape shape{sizes.size() == 5 ? static_cast<int>(sizes[1]) : 1, colour_count(colour),
                         side, side};
  const std::string what = input.describe(variable);
  return {.file = path.string(),
          .name = input.label.empty() ? path.stem().string() : input.label,
          .fields = as_squares(finite_values(layout.filters), shape),
          .colour = colour,
          .account =
              fmt::format("Read {} as {} filter{} of {} x {} pixels, {}{}{} (analysis.layout={})",
                          what, sizes[0], sizes[0] == 1 ? "" : "s", width, height, layout.manner,
                          coloured ? how_colours_were_taken(colour) : "",
                          width != height ? ", padded to squares" : "", layout.name),
          .doubt = layout.doubt.empty()
                       ? ""
                       : fmt::format("{} {}", path.filename().string(), layout.doubt)};
}

}  // namespace

std::vector<FilterSet> read_filters(const Input& input, const FilterSettings& settings) {
  return naming_the_file(input.name, [&] {
    const std::vector<Variable> all = input.variables();
    const std::vector<Variable> chosen = choose_variables(all, settings.variable);
    std::vector<FilterSet> sets;
    for (const Variable& variable : chosen) {
      FilterSet& set = sets.emplace_back(read_set(input, variable, settings));
      if (chosen.size() > 1) set.name += "_" + variable.name;
    }
    if (all.size() > chosen.size())
      sets.back().account +=
          fmt::format("; passed over {} of its {} arrays", all.size() - chosen.size(), all.size());
    return sets;
  });
}

}  // namespace evs
