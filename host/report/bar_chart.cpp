#include "host/report/bar_chart.h"

#include <fmt/format.h>

#include <set>

#include "host/models/model_type.h"

namespace evs {
namespace {

constexpr size_t kMostColours = 7;
constexpr size_t kMostClusters = 200;

std::string values_of(const Config& config, const std::vector<std::string>& keys) {
  std::vector<std::string> values;
  values.reserve(keys.size());
  for (const std::string& key : keys)
    values.push_back(config.has(key) ? to_text(config.get(key)) : "–");
  return fmt::to_string(fmt::join(values, ", "));
}

bool is_architecture(const std::string& key) {
  return key == "model" || key.ends_with("activation") || key.ends_with("units");
}

bool is_metabolic(const std::string& key) { return key.ends_with("metabolic_weight"); }

template <class Wanted>
std::vector<std::string> those_of(std::vector<std::string> keys, const Wanted& wanted) {
  std::erase_if(keys, std::not_fn(wanted));
  return keys;
}

std::vector<std::string> keys_of(const std::vector<SeedGroup>& groups) {
  std::vector<Config> configs;
  configs.reserve(groups.size());
  for (const SeedGroup& group : groups) configs.push_back(group.config);
  return those_of(varying_keys(configs), std::not_fn(is_seed));
}

std::vector<std::string> colour_keys(const std::vector<SeedGroup>& groups,
                                     const std::vector<std::string>& keys) {
  if (keys.size() < 2) return {};
  for (const auto& chosen :
       {those_of(keys, is_metabolic), those_of(keys, is_architecture), {keys.back()}}) {
    std::set<std::string> colours;
    for (const SeedGroup& group : groups) colours.insert(values_of(group.config, chosen));
    if (!chosen.empty() && chosen.size() < keys.size() && colours.size() <= kMostColours)
      return chosen;
  }
  return {};
}

size_t place_of(std::vector<std::string>& names, const std::string& name) {
  const size_t place = std::ranges::find(names, name) - names.begin();
  if (place == names.size()) names.push_back(name);
  return place;
}

Plot bar_chart(const std::vector<SeedGroup>& groups, const std::string& measurement_name) {
  const std::vector<std::string> keys = keys_of(groups);
  const std::vector<std::string> by_colour = colour_keys(groups, keys);
  std::vector<std::string> by_cluster = keys;
  std::erase_if(by_cluster, [&](auto& key) { return std::ranges::count(by_colour, key) > 0; });
  Plot plot{.title = measurement_name,
            .x = {fmt::to_string(fmt::join(by_cluster, ", "))},
            .y = {measurement_name, 0},
            .legend = fmt::to_string(fmt::join(by_colour, ", "))};
  std::vector<std::string> colours;
  for (const SeedGroup& group : groups) {
    const Values values = group.values(measurement_name);
    const double middle = mean(values);
    if (!std::isfinite(middle)) continue;
    const auto x =
        static_cast<double>(place_of(plot.x.categories, values_of(group.config, by_cluster)));
    if (plot.x.categories.size() > kMostClusters) return {};
    const size_t colour = place_of(colours, values_of(group.config, by_colour));
    if (plot.series.size() == 2 * colour) {
      plot.series.insert(plot.series.end(),
                         {{colours.back(), Mark::kBars, {{}}}, {"", Mark::kRanges}});
    }
    plot.series[2 * colour].paths[0].push_back({x, middle});
    if (middle < 0) plot.y.low = NAN;
    if (const double spread = deviation(values); spread > 0) {
      plot.series[2 * colour + 1].paths.push_back({{x, middle - spread}, {x, middle + spread}});
    }
  }
  return plot;
}

}  // namespace

Values SeedGroup::values(const std::string& measurement_name) const {
  Values all;
  for (const Measurements* run : runs) all.push_back(measurement(*run, measurement_name));
  return all;
}

std::vector<Plot> grouped_bars(const std::vector<SeedGroup>& groups,
                               const std::string& measurement_name) {
  const std::vector<std::string> architecture = those_of(keys_of(groups), is_architecture);
  std::map<std::string, std::vector<SeedGroup>> panels;
  for (const SeedGroup& group : groups)
    panels[values_of(group.config, architecture)].push_back(group);
  constexpr size_t kFewestBars = 8;
  if (architecture.empty() || panels.size() > 12 || groups.size() < kFewestBars * panels.size()) {
    return {bar_chart(groups, measurement_name)};
  }
  std::vector<Plot> charts;
  for (const auto& [values, members] : panels) {
    charts.push_back(bar_chart(members, measurement_name));
    charts.back().title = fmt::format("{} = {}", fmt::join(architecture, ", "), values);
  }
  return charts;
}

}  // namespace evs
