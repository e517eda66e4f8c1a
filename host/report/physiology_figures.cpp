#include "host/report/physiology_figures.h"

#include <fmt/format.h>

#include "host/base/text.h"

namespace evs {
namespace {

const Scorecard& control_for(const LayerAnalyses& analysis) {
  return random_filters_scorecard(analysis.layers.front().size());
}

template <class Level>
Series levels(const std::string& label, const Level& of) {
  Series series{label, Mark::kLevels, {{}}};
  for (size_t i = 0; i < kPropertiesInScore; ++i) {
    if (!std::isnan(of(i))) series.paths[0].push_back({static_cast<double>(i), of(i)});
  }
  return series;
}

void add_similarities(Plot& plot, const LayerAnalysis& layer) {
  Values heights;
  Series intervals{"", Mark::kRanges};
  for (size_t i = 0; i < kPropertiesInScore; ++i) {
    const auto [value, low, high] = layer.scorecard.properties[i].similarity;
    const auto x = static_cast<double>(i);
    heights.push_back(value);
    if (!std::isnan(value)) intervals.paths.push_back({{x, low}, {x, std::min(high, 1.0)}});
  }
  add_bars(plot, layer.title, heights);
  plot.series.push_back(intervals);
}

/// With the blank subtracted.
Values typical_curve(const LayerAnalysis& layer, Values Physiology::* curve, size_t points) {
  std::vector<Values> all(points);
  for (const Physiology& unit : layer.physiology) {
    const Values& rates = unit.*curve;
    if (rates.empty() || !(std::ranges::max(rates) > unit.blank)) continue;
    for (size_t i = 0; i < points; ++i)
      all[i].push_back((rates[i] - unit.blank) / (std::ranges::max(rates) - unit.blank));
  }
  Values typical(points);
  std::ranges::transform(all, typical.begin(), median);
  return typical;
}

Plot with_typical_curves(Plot plot, const LayerAnalyses& analysis, Values Physiology::* curve,
                         const std::function<Values(const LayerAnalysis&)>& stimuli_of) {
  plot.y = {"response above the blank, over its largest"};
  for (const LayerAnalysis& layer : analysis.layers) {
    const Values stimuli = stimuli_of(layer);
    const Path path = path_of(stimuli, typical_curve(layer, curve, stimuli.size()));
    if (path.empty()) continue;
    plot.series.insert(plot.series.end(),
                       {{layer.title, Mark::kLine, {path}}, {"", Mark::kDots, {path}}});
  }
  return plot;
}

}  // namespace

Plot scorecard_plot(const LayerAnalyses& analysis) {
  Plot plot{"Similarity to macaque V1", {}, {"similarity of the two histograms", 0, 1.02}};
  for (size_t i = 0; i < kPropertiesInScore; ++i)
    plot.x.categories.emplace_back(macaque_properties()[i].title);
  for (const LayerAnalysis& layer : analysis.layers) add_similarities(plot, layer);
  const auto& random = control_for(analysis).properties;
  plot.series.insert(
      plot.series.end(),
      {levels("ceiling", ceiling_of), levels("flat histogram", flat_similarity),
       levels("random filters", [&](size_t i) { return random[i].similarity.value; })});
  return plot;
}

Table scorecard_table(const LayerAnalyses& analysis) {
  Table table{{"layer", "property", "units", "similarity", "95% from", "to", "ceiling",
               "flat histogram", "random filters", "in the score"},
              {}};
  for (const LayerAnalysis& layer : analysis.layers) {
    for (size_t i = 0; i < macaque_properties().size(); ++i) {
      const PropertyScore& own = layer.scorecard.properties[i];
      auto& row = table.rows.emplace_back(
          std::vector<Cell>{layer.title, macaque_properties()[i].words(), 1.0 * own.units});
      for (const double figure :
           {own.similarity.value, own.similarity.low, own.similarity.high, ceiling_of(i),
            flat_similarity(i), control_for(analysis).properties[i].similarity.value})
        row.emplace_back(std::round(100 * figure) / 100);
      row.emplace_back(i < kPropertiesInScore ? "yes" : "no");
    }
  }
  return table;
}

Plot property_plot(const LayerAnalyses& analysis, size_t property) {
  const MacaqueProperty& data = macaque_properties()[property];
  Plot plot{capitalized(data.words()),
            {data.axis, data.bins.low, data.bins.high},
            {"share of units", 0},
            {backdrop(fmt::format("{} macaque cells", data.cells()), data.bins, data.shares())}};
  for (const LayerAnalysis& layer : analysis.layers) {
    const PropertyScore& own = layer.scorecard.properties[property];
    plot.series.push_back({fmt::format("{}, {} units", layer.title, own.units),
                           Mark::kBars,
                           {own.units > 0 ? path_of(data.bins.centres(), own.shares) : Path{}}});
  }
  return plot;
}

Plot contrast_response_plot(const LayerAnalyses& analysis) {
  const char* label = analysis.layers.front().nominal_contrast
                          ? "nominal contrast (1 is three times the patches' deviation)"
                          : "Michelson contrast";
  return with_typical_curves({"Contrast response", {.label = label, .logarithmic = true}}, analysis,
                             &Physiology::by_contrast, [](auto& /*layer*/) {
                               return Values(kBatteryContrasts.begin(), kBatteryContrasts.end());
                             });
}

Plot size_tuning_plot(const LayerAnalyses& analysis) {
  return with_typical_curves(
      {"Size tuning", {.label = "disc's diameter (pixels)", .logarithmic = true}}, analysis,
      &Physiology::by_diameter,
      [](auto& layer) { return battery_diameters(layer.size()).centres(); });
}

Table information_table(const LayerAnalyses& analysis) {
  Table table{{"bits a patch", "upper bound", "decoder's estimate", "its own noise's capacity"},
              {}};
  const auto add = [&](const std::string& stage, const Information& bits) {
    const auto shown = [](double value) { return std::round(10 * value) / 10; };
    if (std::isnan(bits.upper)) return;
    table.rows.push_back({stage, shown(bits.upper), shown(bits.decoded), shown(bits.channel)});
  };
  add("The noisy pixels", {analysis.input_information, analysis.input_information});
  for (const LayerAnalysis& layer : analysis.layers) add(layer.title, layer.information);
  return table;
}

}  // namespace evs
