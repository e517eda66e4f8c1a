#include "host/report/figures.h"

#include <fmt/format.h>

#include <complex>
#include <numbers>

namespace evs {
namespace {

template <class X, class Y>
Series oriented_units(const LayerAnalysis& layer, const X& x, const Y& y) {
  return {fmt::format("{} oriented units", layer.tiling.count),
          Mark::kPoints,
          {path_of(of_kind(layer.units, Kind::kOriented, x),
                   of_kind(layer.units, Kind::kOriented, y))}};
}

Series macaque_cells() {
  Series series{"79 macaque cells; darker is more", Mark::kShaded};
  const double most = std::ranges::max(kMacaqueCells[2]);
  const auto edge = [](int i) { return i == 0 ? 0 : kMacaqueBins.edge(i); };
  for (int x = 0; x < kMacaqueBins.count; ++x) {
    for (int y = 0; y < kMacaqueBins.count; ++y) {
      if (kMacaqueCells[x][y] == 0) continue;
      series.paths.push_back({{edge(x), edge(y)}, {edge(x + 1), edge(y + 1)}});
      series.weights.push_back(kMacaqueCells[x][y] / most);
    }
  }
  return series;
}

/// At most about 1,000 points of one column of the history.
Path curve_of(const Array& history, int64_t column) {
  Path all;
  for (int epoch = 0; epoch < history.rows(); ++epoch) {
    const double value = history.row(epoch)[column];
    if (std::isfinite(value)) all.push_back({epoch + 1.0, value});
  }
  Path thinned;
  const size_t step = 1 + all.size() / 1001;
  for (size_t i = 0; i < all.size(); ++i) {
    if (i % step == 0 || i + 1 == all.size()) thinned.push_back(all[i]);
  }
  return thinned;
}

}  // namespace

Plot histogram_plot(const LayerAnalyses& analysis, const std::string& title,
                    const std::string& label, const Bins& bins,
                    const std::function<Values(const LayerAnalysis&)>& of) {
  Plot plot{title, {label, bins.low, bins.high, bins.logarithmic}, {"share of units", 0}};
  for (const LayerAnalysis& layer : analysis.layers) {
    const Values values = of(layer);
    if (std::isnan(mean(values))) continue;
    plot.series.push_back(
        {layer.title, Mark::kBars, {path_of(bins.centres(), bins.shares(values))}});
  }
  return plot;
}

Plot tuning_plot(const LayerAnalyses& analysis, const std::string& title, const std::string& label,
                 const Bins& bins, double Tuning::* figure) {
  Plot plot = histogram_plot(analysis, title, label, bins,
                             [&](auto& layer) { return layer.tuned(figure); });
  const Values control = analysis.layers.back().control_tuned(figure);
  if (!control.empty()) {
    plot.series.push_back({"the same with shuffled weights",
                           Mark::kLine,
                           {path_of(bins.centres(), bins.shares(control))}});
  }
  return plot;
}

Plot coverage_plot(const LayerAnalysis& layer, Kind polarity) {
  const bool on = polarity == Kind::kOn;
  const std::vector<Contour>& contours = on ? layer.on_contours : layer.off_contours;
  const double edge = layer.size() - 0.5;
  const int count = on ? layer.on.count : layer.off.count;
  const auto faint = count - std::ssize(contours);
  const std::string label =
      fmt::format("{} {} units{}", count, on ? "ON" : "OFF",
                  faint > 0 ? fmt::format(", {} too faint to draw", faint) : "");
  return {fmt::format("{}: {} coverage", layer.title, on ? "ON" : "OFF"),
          {"x (pixels)", -0.5, edge},
          {"y (pixels)", edge, -0.5},
          {{label, Mark::kOutline, contours}},
          /*square=*/true};
}

Plot orientation_map_plot(const LayerAnalysis& layer) {
  constexpr int kSectors = 4;
  constexpr double kSector = 180.0 / kSectors;
  const int side = static_cast<int>(std::lround(std::sqrt(layer.units.size())));
  Plot plot{layer.title + ": orientation map",
            {"column", -1, 1.0 * side},
            {"row", 1.0 * side, -1},
            {},
            /*square=*/true,
            "best orientation"};
  for (int i = 0; i < kSectors; ++i)
    plot.series.push_back({fmt::format("near {:.0f}°", i * kSector), Mark::kOutline});
  for (int unit = 0; const double degrees : layer.tuned(&Tuning::orientation)) {
    const std::div_t place = std::div(unit++, side);
    if (std::isnan(degrees)) continue;
    Path& bar = plot.series[std::lround(degrees / kSector) % kSectors].paths.emplace_back();
    for (const std::complex<double> corner :
         {std::complex(0.14, 0.44), {-0.14, 0.44}, {-0.14, -0.44}, {0.14, -0.44}}) {
      const auto turned = corner * std::polar(1.0, degrees * std::numbers::pi / 180);
      bar.push_back({place.rem + turned.real(), place.quot + turned.imag()});
    }
  }
  return plot;
}

Plot orientation_frequency_plot(const LayerAnalysis& layer) {
  const auto degrees = [](const Unit& u) { return u.gabor.orientation * 180 / std::numbers::pi; };
  return {layer.title + ": orientation and frequency",
          {"orientation (degrees; 0 is vertical stripes)", 0, 180},
          {"frequency (cycles per pixel)", 0},
          {oriented_units(layer, degrees, [](const Unit& u) { return u.gabor.frequency; })}};
}

Plot shape_plot(const std::string& title, const Path& shapes) {
  constexpr double kLongest = 1.6;
  Path inside = shapes;
  for (Point& n : inside) n = {std::min(n.x, kLongest), std::min(n.y, kLongest)};
  return {title,
          {"width across the stripes, n_x (cycles)", 0, 1.02 * kLongest},
          {"length along the stripes, n_y (cycles)", 0, 1.02 * kLongest},
          {macaque_cells(), {fmt::format("{} units", shapes.size()), Mark::kPoints, {inside}}},
          /*square=*/true};
}

Plot iso_response_plot(const LayerAnalysis& layer) {
  constexpr size_t kMostContours = 32;
  Series contours;
  for (const Curvature& unit : layer.curvature) {
    if (!unit.example.empty() && contours.paths.size() < kMostContours) {
      contours.paths.push_back(unit.example);
    }
  }
  contours.label = fmt::format("{} units, a contour each", contours.paths.size());
  return {layer.title + ": iso-response contours",
          {"contrast along the unit's field", -2, 2},
          {"contrast towards its nearest neighbour's", -2, 2},
          {contours},
          /*square=*/true};
}

Plot activation_plot(const LayerAnalysis& layer) {
  const LayerActivity& activity = layer.activity;
  Plot plot{layer.title + ": activations",
            {"response", activity.bins.low, activity.bins.high},
            {"share of patches", 0}};
  for (const Kind kind : {Kind::kOn, Kind::kOff, Kind::kOriented, Kind::kOther}) {
    std::vector<size_t> members;
    for (size_t i = 0; i < activity.units.size(); ++i) {
      if (layer.units[i].kind == kind) members.push_back(i);
    }
    if (members.empty()) continue;
    std::ranges::stable_sort(members, {}, [&](size_t i) { return activity.units[i].sparseness; });
    const size_t unit = members[members.size() / 2];
    plot.series.push_back({fmt::format("unit {} ({})", unit, name_of(kind)),
                           Mark::kBars,
                           {path_of(activity.bins.centres(), activity.units[unit].histogram)}});
  }
  return plot;
}

Plot training_plot(const std::vector<std::string>& metrics, const Array& history,
                   const std::string& metric) {
  Plot plot{"Training: " + metric, {"epoch", 0}, {.label = metric, .logarithmic = true}};
  for (const bool validation : {false, true}) {
    const auto found = std::ranges::find(metrics, (validation ? "validation_" : "") + metric);
    if (found == metrics.end()) continue;
    const Path curve = curve_of(history, found - metrics.begin());
    if (curve.empty()) continue;
    const bool sparse = curve.size() == 1 || (validation && curve.size() <= 100);
    plot.series.push_back(
        {validation ? "validation" : "training", sparse ? Mark::kPoints : Mark::kLine, {curve}});
  }
  return plot;
}

}  // namespace evs
