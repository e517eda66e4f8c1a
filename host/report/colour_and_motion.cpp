#include "host/report/colour_and_motion.h"

#include <fmt/format.h>

#include <numbers>
#include <ranges>

#include "host/report/figures.h"
#include "host/report/probe_files.h"

namespace evs {
namespace {

/// The live units, by a key.
template <class Key>
std::vector<int> live_units_by(const LayerAnalysis& layer, const Key& key) {
  std::vector<int> order = layer.live_sample(layer.units.size());
  std::ranges::stable_sort(order, {}, key);
  return order;
}

/// The first two of three weights. The third's size is a point's distance from the diamond.
Plot weight_diagram(const LayerAnalysis& layer, const std::string& title, const char* x,
                    const char* y, ColourWeights Opponency::* weights) {
  Plot plot{layer.title + ": " + title, {x, -1.05, 1.05}, {y, -1.05, 1.05}, {}, /*square=*/true};
  for (const ColourKind kind : kColourKinds) {
    Path points;
    for (const Opponency& unit : layer.opponency) {
      if (unit.kind == kind) points.push_back({(unit.*weights)[0], (unit.*weights)[1]});
    }
    plot.series.push_back(
        {fmt::format("{} {}", points.size(), name_of(kind)), Mark::kPoints, {points}});
  }
  plot.series.push_back({"", Mark::kLine, {{{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 0}}}});
  return plot;
}

/// Across the stripes of the unit's best grating, with its best direction to the right.
Array space_time_tiles(const LayerAnalysis& layer, const std::vector<int>& units) {
  const double middle = (layer.size() - 1) / 2.0;
  Array tiles({std::ssize(units), layer.shape.frames, layer.size()});
  for (int64_t row = 0; const int unit : units) {
    const double direction = layer.motion[unit].tuning.direction;
    const Point centre = centre_of(layer.units[unit], layer.size()).value_or(Point{middle, middle});
    std::ranges::copy(space_time_slice(layer.whole_fields.row(unit), layer.shape,
                                       std::isnan(direction) ? 0 : direction, centre),
                      tiles.row(row++).begin());
  }
  return tiles;
}

Path by_lag(const Values& by_frame) {
  Path path;
  for (const double value : by_frame)
    path.push_back({static_cast<double>(std::ssize(path) + 1 - std::ssize(by_frame)), value});
  return path;
}

constexpr const char* kTimeAxis = "frame (0 is the latest)";

Plot kernel_plot(const LayerAnalysis& layer) {
  Series kernels;
  for (const int unit : layer.live_sample(24))
    kernels.paths.push_back(by_lag(layer.motion[unit].course.kernel));
  kernels.label = fmt::format("{} units, a line each", kernels.paths.size());
  return {layer.title + ": temporal kernels", {kTimeAxis}, {"weight", -1, 1}, {kernels}};
}

void add_space_time_sheets(Page& page, const LayerAnalyses& analysis, const LayerAnalysis& layer) {
  const std::vector<int> order = live_units_by(
      layer, [&](int unit) { return -std::fmax(layer.motion[unit].tuning.index, 0); });
  if (order.empty()) return;
  const std::string stem = file_stem(layer.name);
  const std::vector<int> rows = analysis.rows_in_table(layer, order);
  page.add_animation(
      stem + "-animation",
      {.tiles = layer.whole_fields.select_rows(order), .frames = layer.shape.frames},
      layer.title + ": the live units' fields, frame by frame, by falling direction index.", rows);
  page.add_sheet(
      stem + "-space-time", {.tiles = space_time_tiles(layer, order)},
      layer.title +
          ": x-t plots of the same units. Each field is summed along its stripes, and time "
          "runs downwards. A slant to the lower right is a preference for one direction.",
      rows);
  page.add_plot(stem + "-temporal-kernels", kernel_plot(layer),
                "Each field's main course in time, with its peak at 1.");
}

}  // namespace

void add_colour_section(Page& page, const LayerAnalyses& analysis) {
  if (!std::ranges::any_of(analysis.layers, &LayerAnalysis::has_colour)) return;
  page.section(
      "Colour",
      "Each field is described by one weight for each colour, and one pattern. The weights "
      "are on the model's own input, after any amplifying of colour differences. The fits "
      "elsewhere on this page are to that pattern, and the gratings are grey.");
  for (const LayerAnalysis& layer :
       analysis.layers | std::views::filter(&LayerAnalysis::has_colour)) {
    const std::string stem = file_stem(layer.name);
    const std::vector<int> order = live_units_by(layer, [&](int unit) {
      const Opponency& own = layer.opponency[unit];
      return std::tuple(!own.kind, own.kind, own.is_double);
    });
    if (order.empty()) continue;
    page.add_sheet(
        stem + "-by-colour",
        {.tiles = layer.whole_fields.select_rows(order), .frames = layer.shape.frames},
        fmt::format("{}: the live units, achromatic first, then red-green, then blue-yellow.{}",
                    layer.title,
                    layer.colour == ColourSpace::kCones
                        ? " L, M and S are drawn as red, green and blue."
                        : ""),
        analysis.rows_in_table(layer, order));
    page.add_plot(stem + "-cone-weights",
                  weight_diagram(layer, "cone weights", "L weight", "M weight", &Opponency::cones),
                  fmt::format("Units with no S weight lie on the diamond. At the upper left and "
                              "lower right, L and M are opposed.{}",
                              layer.colour == ColourSpace::kRgb
                                  ? " Equal weights on red, green and blue oppose them too."
                                  : ""));
    if (layer.colour == ColourSpace::kRgb) {
      page.add_plot(stem + "-rgb-weights",
                    weight_diagram(layer, "weights on red and green", "red weight", "green weight",
                                   &Opponency::own),
                    "These decide each unit's kind. Units with no blue weight lie on the diamond.");
    }
  }
}

void add_motion_section(Page& page, const LayerAnalyses& analysis) {
  if (!std::ranges::any_of(analysis.layers, &LayerAnalysis::has_motion)) return;
  page.section(
      "Space and time",
      "The direction index compares a unit's best drifting grating with the same one in the "
      "opposite direction. The fits elsewhere on this page are to each field's main spatial "
      "pattern, and the other gratings stand still within a clip.");
  Plot power{"Power by frame", {kTimeAxis}, {"share of a field's power", 0}};
  for (const LayerAnalysis& layer :
       analysis.layers | std::views::filter(&LayerAnalysis::has_motion)) {
    add_space_time_sheets(page, analysis, layer);
    power.series.push_back({layer.title, Mark::kLine, {by_lag(layer.power_by_frame())}});
  }
  page.add_plot("power-by-frame", power, "The mean over live units.");
  page.add_plot("direction-index",
                histogram_plot(analysis, "Direction selectivity", "direction index", {0, 1, 15},
                               &LayerAnalysis::direction_indices),
                "At 0 both directions drive a unit alike, and at 1 only one does. A field of noise "
                "can score highly too.");
}

}  // namespace evs
