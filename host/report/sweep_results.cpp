#include "host/report/sweep_results.h"

#include <fmt/format.h>

#include <ranges>
#include <set>

namespace evs {
namespace {

VariedSetting varied(const std::vector<Config>& configs, const std::string& key) {
  const auto value_in = [&](const Config& c) { return c.has(key) ? c.get(key) : Value("–"); };
  std::set<Value> levels;
  for (const Config& config : configs) levels.insert(value_in(config));
  VariedSetting setting{key, setting_label(key)};
  std::map<Value, int> places;
  for (const Value& level : levels) {
    places[level] = static_cast<int>(setting.levels.size());
    setting.levels.push_back(to_text(level));
    if (const auto* number = std::get_if<double>(&level)) setting.numbers.push_back(*number);
  }
  if (setting.numbers.size() < levels.size() || is_seed(key)) setting.numbers.clear();
  for (const Config& config : configs) setting.of_run.push_back(places[value_in(config)]);
  return setting;
}

/// The two levels of a setting with the lowest and the highest mean, in their own order.
struct Extremes {
  std::array<int, 2> levels{};
  std::array<Values, 2> values;

  [[nodiscard]] double change() const { return mean(values[1]) - mean(values[0]); }
  [[nodiscard]] double size() const { return std::fmax(std::abs(change()), 0); }
  [[nodiscard]] bool is_beyond(double scatter) const {
    double variance = 0;
    for (const Values& runs : values) variance += 1 / static_cast<double>(runs.size());
    return size() > 3 * scatter * std::sqrt(variance);
  }
};

/// The pooled deviation among runs that differ only in their seeds, or 0 if there are none.
double scatter_of(const std::vector<VariedSetting>& settings, const Values& values) {
  std::map<std::vector<int>, Values> groups;
  for (size_t run = 0; run < values.size(); ++run) {
    std::vector<int> levels(settings.size());
    std::ranges::transform(settings, levels.begin(), [&](auto& s) { return s.of_run[run]; });
    if (std::isfinite(values[run])) groups[levels].push_back(values[run]);
  }
  double squares = 0;
  double freedom = 0;
  for (const Values& runs : std::views::values(groups)) {
    for (const double value : runs) squares += std::pow(value - mean(runs), 2);
    freedom += static_cast<double>(runs.size() - 1);
  }
  return freedom > 0 ? std::sqrt(squares / freedom) : 0;
}

Extremes extremes_of(const VariedSetting& setting, const Values& values) {
  const std::vector<Values> groups = setting.group(values);
  std::vector<int> levels;
  for (int i = 0; i < std::ssize(groups); ++i) {
    if (!groups[i].empty()) levels.push_back(i);
  }
  if (levels.empty()) return {};
  const auto ends = std::ranges::minmax(levels, {}, [&](int i) { return mean(groups[i]); });
  const auto [first, last] = std::minmax(ends.min, ends.max);
  return {{first, last}, {groups[first], groups[last]}};
}

std::string describe_change(const MeasurementLabel& label, const VariedSetting& setting,
                            const Extremes& ends) {
  const auto shown = [&](const Values& values) {
    return label.axis.starts_with("share") ? fmt::format("{:.0f}%", 100 * mean(values))
                                           : fmt::format("{:.3g}", mean(values));
  };
  const std::string where = label.label.substr(0, label.label.find(": "));
  return fmt::format(
      "As {} went from {} to {}, {} {} {} from {} to {}{}.", setting.label,
      setting.levels[ends.levels[0]], setting.levels[ends.levels[1]],
      where == label.label ? "the" : possessive(where), label.axis,
      ends.change() > 0 ? "rose" : "fell", shown(ends.values[0]), shown(ends.values[1]),
      ends.values[0].size() + ends.values[1].size() > 2 ? ", on average" : ", in one run each");
}

}  // namespace

std::vector<Values> VariedSetting::group(const Values& values, const VariedSetting* other,
                                         int other_level) const {
  std::vector<Values> groups(levels.size());
  for (size_t run = 0; run < values.size(); ++run) {
    if (std::isfinite(values[run]) && (other == nullptr || other->of_run[run] == other_level))
      groups[of_run[run]].push_back(values[run]);
  }
  return groups;
}

std::vector<LayerInfo> layers_among(const std::vector<Config>& configs) {
  std::vector<LayerInfo> layers;
  std::set<const ModelType*> seen;
  for (const Config& config : configs) {
    if (seen.insert(&model_of(config)).second)
      std::ranges::move(layers_of(config), std::back_inserter(layers));
  }
  return layers;
}

SweepResultSet::SweepResultSet(const std::vector<Config>& configs,
                               std::vector<const Measurements*> measured)
    : measured_(std::move(measured)), layers_(layers_among(configs)) {
  std::vector<std::string> keys = varying_keys(configs);
  if (!std::ranges::all_of(keys, is_seed)) std::erase_if(keys, is_seed);
  for (const std::string& key : keys) settings_.push_back(varied(configs, key));
}

Values SweepResultSet::values(const std::string& name) const {
  Values all;
  for (const Measurements* run : measured_) all.push_back(measurement(*run, name));
  return all;
}

std::vector<size_t> SweepResultSet::by_effect(const std::string& name) const {
  const Values all = values(name);
  Values effects;
  std::vector<size_t> order;
  for (const VariedSetting& setting : settings_) {
    order.push_back(effects.size());
    effects.push_back(extremes_of(setting, all).size());
  }
  std::ranges::stable_sort(order, std::greater<>(), [&](size_t i) { return effects[i]; });
  return order;
}

SweepResultSet::Change SweepResultSet::largest_change(const std::vector<std::string>& names) const {
  constexpr double kLeastOfShare = 0.05;
  constexpr double kLeastOfLoss = 0.01;
  Change found;
  double largest = 0;
  for (const std::string& name : names) {
    const MeasurementLabel words = label(name);
    const bool is_share = words.axis.starts_with("share") || words.name == "score";
    if (!is_share && name != "loss") continue;
    const double scatter = scatter_of(settings_, values(name));
    for (const VariedSetting& setting : settings_) {
      const Extremes ends = extremes_of(setting, values(name));
      if (is_seed(setting.key) || !ends.is_beyond(scatter)) continue;
      const double relative = ends.size() / (std::abs(mean(ends.values[0])) + ends.size());
      if (is_share ? ends.size() < kLeastOfShare : relative < kLeastOfLoss) continue;
      const double rank = is_share ? 1 + ends.size() : relative;  // any share comes first
      if (rank <= largest) continue;
      largest = rank;
      found = {name, describe_change(words, setting, ends)};
    }
  }
  return found;
}

}  // namespace evs
