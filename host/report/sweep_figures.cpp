#include "host/report/sweep_figures.h"

#include <fmt/format.h>

#include "host/report/probe_files.h"

namespace evs {
namespace {

constexpr size_t kMostLines = 7;  // there are no more colours that all readers can tell apart
constexpr size_t kMostCellsInRow = 10;
constexpr size_t kMostCategories = 200;

/// The range of the counts behind the means.
class Counts {
 public:
  void add(const Values& runs) {
    if (!runs.empty()) all_.push_back(runs.size());
  }
  [[nodiscard]] std::string text() const {
    if (all_.empty()) return "";
    const auto [least, most] = std::ranges::minmax(all_);
    return least == most ? fmt::format("n = {}", most) : fmt::format("n = {} to {}", least, most);
  }

 private:
  std::vector<size_t> all_;
};

Axis axis_for(const VariedSetting& setting, bool as_categories) {
  if (as_categories) return {.label = setting.label, .categories = setting.levels};
  return {.label = setting.label, .logarithmic = setting.spans_decades()};
}

/// A line joins the means over numbers. Those of categories are strokes, set side by side.
void add_means(Plot& plot, const VariedSetting& x, const std::vector<Values>& groups,
               const std::string& label, double shift) {
  Series means{label, Mark::kLine};
  Series dots{"", Mark::kDots, {{}}};
  if (!x.numbers.empty()) means.paths.emplace_back();
  for (size_t level = 0; level < groups.size(); ++level) {
    if (groups[level].empty()) continue;
    const double place = x.numbers.empty() ? static_cast<double>(level) + shift : x.numbers[level];
    const double middle = mean(groups[level]);
    for (const double value : groups[level]) dots.paths[0].push_back({place, value});
    if (x.numbers.empty()) {
      means.paths.push_back({{place - 0.08, middle}, {place + 0.08, middle}});
    } else {
      means.paths[0].push_back({place, middle});
    }
  }
  plot.series.insert(plot.series.end(), {means, dots});
}

Plot line_plot(const MeasurementLabel& words, const Values& values, const VariedSetting& x,
               const VariedSetting* split) {
  if (x.numbers.empty() && x.levels.size() > kMostCategories) return {};
  if (split != nullptr && split->levels.size() > kMostLines) split = nullptr;
  Plot plot{.x = axis_for(x, x.numbers.empty()),
            .y = {words.axis},
            .legend = split != nullptr ? split->label : ""};
  const int lines = split != nullptr ? static_cast<int>(split->levels.size()) : 1;
  Counts counts;
  for (int line = 0; line < lines; ++line) {
    const std::vector<Values> groups = x.group(values, split, line);
    for (const Values& runs : groups) counts.add(runs);
    add_means(plot, x, groups, split != nullptr ? split->levels[line] : "",
              0.7 * ((line + 0.5) / lines - 0.5));
  }
  plot.title = fmt::format("{} ({})", words.label, counts.text());
  return plot;
}

Plot heat_map(const MeasurementLabel& words, const Values& values, const VariedSetting& x,
              const VariedSetting& y) {
  if (std::max(x.levels.size(), y.levels.size()) > kMostCellsInRow) return {};
  Series cells{"", Mark::kCells};
  Counts counts;
  for (int row = 0; row < std::ssize(y.levels); ++row) {
    for (double column = 0; const Values& runs : x.group(values, &y, row)) {
      const double left = column++ - 0.5;
      if (runs.empty()) continue;
      counts.add(runs);
      cells.paths.push_back({{left, row - 0.5}, {left + 1, row + 0.5}});
      cells.weights.push_back(mean(runs));
      cells.texts.push_back(fmt::format("{:.3g}", mean(runs)));
    }
  }
  if (cells.paths.empty()) return {};
  const auto [low, high] = std::ranges::minmax(cells.weights);
  for (double& weight : cells.weights) weight = high > low ? (weight - low) / (high - low) : 0;
  return {fmt::format("{} ({})", words.label, counts.text()),
          axis_for(x, true),
          axis_for(y, true),
          {cells}};
}

/// From 0 to 1 along an axis, with a margin.
Values places_of(const VariedSetting& setting) {
  Values places = setting.numbers;
  if (places.empty()) return Bins{0, 1, static_cast<int>(setting.levels.size())}.centres();
  for (double& place : places) place = setting.spans_decades() ? std::log(place) : place;
  const auto [low, high] = std::ranges::minmax(places);
  for (double& place : places) place = 0.06 + 0.88 * (place - low) / (high - low);
  return places;
}

}  // namespace

void add_sweep_plots(Page& page, const SweepResultSet& results, const std::string& name,
                     bool asked) {
  const std::vector<size_t> order = results.by_effect(name);
  if (order.empty()) return;
  const auto setting = [&](size_t rank) {
    return rank < order.size() ? &results.settings()[order[rank]] : nullptr;
  };
  const MeasurementLabel words = results.label(name);
  const Values values = results.values(name);
  const std::string caption = fmt::format("{}: {}.", name, words.meaning);
  page.add_plot(name, line_plot(words, values, *setting(0), setting(1)), caption);
  if (order.size() > 1) {
    page.add_plot(name + "-map", heat_map(words, values, *setting(0), *setting(1)),
                  "The same means. An empty cell has no run in which it is defined.");
  }
  for (size_t rank = 1; asked && rank < order.size(); ++rank) {
    page.add_plot(name + "-by-" + file_stem(setting(rank)->key),
                  line_plot(words, values, *setting(rank), setting(0)), caption);
  }
}

Json chooser_data(const SweepResultSet& results, const std::vector<std::string>& names,
                  const std::string& first) {
  Json data{{"settings", Json::array()}, {"measurements", Json::array()}};
  for (const VariedSetting& setting : results.settings()) {
    data["settings"].push_back({{"label", setting.label},
                                {"levels", setting.levels},
                                {"numeric", !setting.numbers.empty()},
                                {"places", rounded(places_of(setting))},
                                {"of_run", setting.of_run}});
  }
  for (const std::string& name : names) {
    const MeasurementLabel words = results.label(name);
    data["measurements"].push_back({{"name", name},
                                    {"label", words.label},
                                    {"axis", words.axis},
                                    {"meaning", words.meaning},
                                    {"values", rounded(results.values(name))}});
  }
  const std::vector<size_t> order = results.by_effect(first);
  data["start"] = {{"measurement", first}, {"x", order.front()}};
  if (order.size() > 1 && results.settings()[order[1]].levels.size() <= kMostLines)
    data["start"]["split"] = order[1];
  return data;
}

}  // namespace evs
