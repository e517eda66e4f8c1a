#include "host/report/labels.h"

#include <ranges>

#include "host/analysis/measurements.h"
#include "host/base/text.h"
#include "host/models/evsnet/stage_options.h"

namespace evs {
namespace {

std::string spaced(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '_' || c == '.'; }, ' ');
  return name;
}

/// Its words, and its meaning.
std::pair<std::string, std::string> of_whole_run(const std::string& name) {
  static const std::map<std::string, std::pair<std::string, std::string>> known{
      {"loss", {"loss", "what training lowers, in the last epoch"}},
      {"reconstruction",
       {"reconstruction error", "a decoded patch's squared error, in the last epoch"}},
      {"chi_squared",
       {"χ² between the layers",
        "the distance between their histograms of orientedness, from 0 to 1"}},
      {"robust_chi_squared",
       {"robust χ² between the layers",
        "the distance between their histograms of robust orientedness"}},
      {kInputInformation,
       {"information in the noisy pixels (bits)", "an upper bound, for one patch"}}};
  if (known.contains(name)) return known.at(name);
  return {spaced(name), name.contains("chi_squared")
                            ? "it describes the uncertainty of that distance"
                            : "one of the last epoch's metrics"};
}

/// The same for a distance, where there are more than two layers to choose from.
std::optional<std::pair<std::string, std::string>> of_pair(const std::string& name,
                                                           const std::vector<LayerInfo>& layers) {
  auto stages = layers | std::views::filter(&LayerInfo::has_drive) | std::ranges::to<std::vector>();
  for (size_t second = 1; second < stages.size() && stages.size() > 2; ++second) {
    for (size_t first = 0; first < second; ++first) {
      const std::string prefix =
          second == 1 ? "" : stages[first].name + "_" + stages[second].name + "_";
      if (name != prefix + "chi_squared" && name != prefix + "robust_chi_squared") continue;
      auto [words, meaning] = of_whole_run(name.substr(prefix.size()));
      words.replace(words.find("the layers"), std::string::npos,
                    stages[first].title + " and " + stages[second].title);
      return std::pair(words, meaning);
    }
  }
  return std::nullopt;
}

}  // namespace

std::string possessive(std::string title) {
  const bool is_name = title.size() < 2 || std::islower(static_cast<unsigned char>(title[1])) == 0;
  if (!is_name) title[0] = static_cast<char>(std::tolower(static_cast<unsigned char>(title[0])));
  if (!is_name && !title.starts_with("the ")) title.insert(0, "the ");
  return title + (title.ends_with('s') ? "'" : "'s");
}

std::string setting_label(const std::string& key) {
  if (key == "units") return "number of units";
  const size_t dot = key.find('.');
  const std::string section = key.substr(0, dot);
  if (dot == std::string::npos ||
      std::ranges::contains(std::array{"data", "loss", "analysis"}, section))
    return spaced(key);
  const std::string own = spaced(key.substr(dot + 1));
  return section == "train" ? own : possessive(evsnet::stage_title(section)) + " " + own;
}

MeasurementLabel measurement_label(const std::string& name, const std::vector<LayerInfo>& layers) {
  for (const LayerInfo& layer : layers) {
    if (!name.starts_with(layer.name + "_")) continue;
    const std::string own = name.substr(layer.name.size() + 1);
    const auto row = std::ranges::find(measurement_table(), own, &LayerMeasurement::name);
    if (row == measurement_table().end()) continue;
    // Several models call their one layer "code", each under a title of its own.
    const bool shared = std::ranges::count(layers, layer.name, &LayerInfo::name) > 1;
    return {layer.name, own, shared ? capitalized(row->label) : layer.title + ": " + row->label,
            row->label, row->meaning};
  }
  const auto [words, meaning] = of_pair(name, layers).value_or(of_whole_run(name));
  return {"", name, capitalized(words), words, meaning};
}

}  // namespace evs
