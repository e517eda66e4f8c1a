#include "host/report/prose.h"

#include <fmt/format.h>

#include "host/analysis/measurements.h"

namespace evs {
namespace {

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

/// Pooling at random lowers F1/F0 too. What learning should add is tuning to orientation.
bool beats_shuffled_weights(const LayerAnalysis& layer) {
  const double control = median(layer.control_tuned(&Tuning::circular_variance));
  return std::isnan(control) || median(layer.tuned(&Tuning::circular_variance)) < control - 0.1;
}

std::string verdict(const LayerAnalysis& layer) {
  const double round = layer.round_share();
  const double surrounded = layer.centre_surround_share();
  const double oriented = layer.share(Kind::kOriented);
  const double dead = layer.share(Kind::kDead);
  if (dead > 0.5) return fmt::format("{} is mostly dead ({})", layer.title, percent(dead));
  if (!layer.pools.empty()) {
    const double complex = measurement(layer_measurements(layer), "f1_f0_below_1");
    if (std::isnan(complex)) return layer.title + " does not respond to gratings";
    return fmt::format(
        "{} has F1/F0 below 1 in {} of its cells{}", layer.title, percent(complex),
        beats_shuffled_weights(layer) ? "" : ", but is tuned no better than with shuffled weights");
  }
  if (const double empty = layer.share_without_field(); empty > 0.5) {
    return fmt::format(
        "{} has an empty spike-triggered average in {} of its units, as complex cells do, and a "
        "median F1/F0 of {:.2f}",
        layer.title, percent(empty), median(layer.tuned(&Tuning::f1_f0)));
  }
  if (surrounded > 0.5)
    return fmt::format("{} is mostly centre-surround ({})", layer.title, percent(surrounded));
  if (round > 0.5)
    return fmt::format("{} is mostly round ({}), with a surround in {} of its units", layer.title,
                       percent(round), percent(surrounded));
  if (oriented > 0.5)
    return fmt::format("{} is mostly oriented ({})", layer.title, percent(oriented));
  return fmt::format("{} is {} round and {} oriented", layer.title, percent(round),
                     percent(oriented));
}

/// Noise is far from any other layer too, so a distance from it is no finding.
bool has_structure(const LayerAnalysis& layer) {
  return layer.share(Kind::kDead) <= 0.5 &&
         layer.round_share() + layer.share(Kind::kOriented) >= 0.1;
}

std::string pooling_line(const LayerAnalysis& layer) {
  const double variance = median(layer.tuned(&Tuning::circular_variance));
  if (std::isnan(variance)) return verdict(layer);
  const double control = median(layer.control_tuned(&Tuning::circular_variance));
  return fmt::format(
      "{}; median circular variance {:.2f}{}", verdict(layer), variance,
      std::isnan(control) ? "" : fmt::format(", and {:.2f} with shuffled weights", control));
}

std::string two_digits(double value) {
  return std::isnan(value) ? "–" : fmt::format("{:.2f}", std::abs(value) < 0.005 ? 0 : value);
}

std::string score_with_interval(const LayerAnalysis& layer) {
  const auto [value, low, high] = layer.scorecard.score;
  if (!std::isnan(value)) return fmt::format("{:.2f} ({:.2f} to {:.2f})", value, low, high);
  const auto scored = std::span(layer.scorecard.properties).first(kPropertiesInScore);
  if (std::ranges::max(scored, {}, &PropertyScore::units).units < kFewestScoredUnits)
    return "none: too few units respond";
  const auto rarest = std::ranges::min_element(scored, {}, &PropertyScore::units);
  const Values best = layer.recorded(&Physiology::frequency);
  const auto finest = std::ranges::count_if(
      best, [](double f) { return f > kBatteryFrequencies.edge(kBatteryFrequencies.count - 1); });
  return fmt::format("none: the {} is defined for {} units{}",
                     macaque_properties()[rarest - scored.begin()].words(), rarest->units,
                     2 * finest > std::ssize(best) ? ", as most prefer the finest grating" : "");
}

std::string colour_shares(const LayerAnalysis& layer) {
  if (!layer.has_colour()) return "–";
  const auto share = [&](const char* name) {
    return percent(measurement_named(name).measure(layer));
  };
  return fmt::format("{} achromatic, {} red-green, {} blue-yellow", share("achromatic"),
                     share("red_green"), share("blue_yellow"));
}

std::string selective_share(const LayerAnalysis& layer) {
  const double share =
      layer.has_motion() ? measurement_named("direction_selective").measure(layer) : NAN;
  if (std::isnan(share)) return "–";
  return fmt::format("{} of the live units, and {} with an oriented field too", percent(share),
                     percent(measurement_named("direction_selective_oriented").measure(layer)));
}

std::string pair_name(const LayerAnalyses& analysis, const Comparison& pair) {
  return analysis.layers[pair.first].title + " and " + analysis.layers[pair.second].title;
}

}  // namespace

std::string finding(const LayerAnalyses& analysis) {
  std::string sentence;
  for (const LayerAnalysis& layer : analysis.layers) {
    if (!sentence.empty()) sentence += &layer == &analysis.layers.back() ? ", and " : ", ";
    std::string clause = verdict(layer);
    if (!sentence.empty() && clause.starts_with("The ")) clause[0] = 't';
    sentence += clause;
  }
  return sentence + ".";
}

std::vector<std::string> summary_lines(const LayerAnalyses& analysis) {
  std::vector<std::string> lines;
  for (const LayerAnalysis& layer : analysis.layers) {
    if (!layer.pools.empty() || layer.share_without_field() > 0.5) {
      lines.push_back(pooling_line(layer));
      continue;
    }
    lines.push_back(
        fmt::format("{}: {} round ({} ON, {} OFF), {} centre-surround, {} oriented, {} dead; "
                    "median orientedness {:.2f}",
                    layer.title, percent(layer.round_share()), layer.on.count, layer.off.count,
                    percent(layer.centre_surround_share()), percent(layer.share(Kind::kOriented)),
                    percent(layer.share(Kind::kDead)), median(layer.orientedness())));
  }
  for (const LayerAnalysis& layer : analysis.layers) {
    if (layer.has_colour())
      lines.push_back(fmt::format("{}: {}", layer.title, colour_shares(layer)));
    if (const std::string share = selective_share(layer); share != "–")
      lines.push_back(fmt::format("{}: direction selective in {}", layer.title, share));
  }
  for (const LayerAnalysis& layer : analysis.layers) {
    if (std::isnan(layer.scorecard.score.value)) continue;
    lines.push_back(
        fmt::format("{}: similarity to macaque V1 {}, where flat histograms have {:.2f}",
                    layer.title, score_with_interval(layer), flat_score()));
  }
  for (const Comparison& pair : analysis.comparisons) {
    if (!analysis.layers[pair.second].pools.empty()) continue;
    if (!has_structure(analysis.layers[pair.first]) ||
        !has_structure(analysis.layers[pair.second])) {
      lines.push_back(pair_name(analysis, pair) +
                      ": their distance means nothing, since a layer is mostly dead or has no "
                      "recognisable fields");
      continue;
    }
    const Distance& d = pair.thesis;
    lines.push_back(
        fmt::format("{}: chi-squared {:.3f} (95% interval {:.3f} to {:.3f}, p = {:.2g})",
                    pair_name(analysis, pair), d.value, d.low, d.high, d.p_value));
  }
  return lines;
}

std::vector<std::string> troubles_of(const LayerAnalyses& analysis) {
  std::vector<std::string> troubles;
  for (const LayerAnalysis& layer : analysis.layers) {
    const double dead = layer.share(Kind::kDead);
    const double driven = measurement_named("responsive").measure(layer);
    if (dead >= 0.25) {
      troubles.push_back(
          fmt::format("{}: {} of its units are dead, with next to no field or no response.",
                      layer.title, percent(dead)));
    } else if (driven < 0.5) {
      troubles.push_back(fmt::format(
          "{}: gratings drive only {} of its units, and its tuning is that of those alone.",
          layer.title, percent(driven)));
    }
  }
  return troubles;
}

Table key_figures(const LayerAnalyses& analysis) {
  Table table{{""}, {}};
  for (const LayerAnalysis& layer : analysis.layers) table.columns.push_back(layer.title);
  const auto add = [&](const std::string& label, const auto& text_of) {
    std::vector<Cell> row{label};
    for (const LayerAnalysis& layer : analysis.layers) row.emplace_back(text_of(layer));
    if (std::ranges::count(row, Cell("–")) < std::ssize(analysis.layers)) table.rows.push_back(row);
  };
  using Layer = const LayerAnalysis&;
  add("Round fields: bright (ON) or dark (OFF) spots", [](Layer l) {
    return fmt::format("{} ({} ON, {} OFF)", percent(l.round_share()), l.on.count, l.off.count);
  });
  add("Round, with an opposing surround",
      [](Layer l) { return percent(l.centre_surround_share()); });
  add("Oriented fields: striped and localised",
      [](Layer l) { return percent(l.share(Kind::kOriented)); });
  add("Dead units", [](Layer l) {
    return fmt::format("{} of {}", percent(l.share(Kind::kDead)), l.units.size());
  });
  add("Colour", colour_shares);
  add("Direction selective", selective_share);
  add(fmt::format("Macaque score (flat histograms get {:.2f})", flat_score()), score_with_interval);
  add(fmt::format("Response at full over half {}contrast (2 is linear)",
                  analysis.layers.front().nominal_contrast ? "nominal " : ""),
      [](Layer l) { return two_digits(median(l.recorded(&Physiology::saturation))); });
  add("Share of a response that a crossed grating removes",
      [](Layer l) { return two_digits(median(l.recorded(&Physiology::masking))); });
  add("Bits a patch: estimate, and upper bound", [](Layer l) {
    const Information& bits = l.information;
    return std::isnan(bits.upper) ? "–"
                                  : fmt::format("{:.0f}, at most {:.0f}", bits.decoded, bits.upper);
  });
  return table;
}

Table layers_table(const LayerAnalyses& analysis) {
  Table table{{"measurement"}, {}};
  for (const LayerAnalysis& layer : analysis.layers) table.columns.push_back(layer.title);
  table.columns.emplace_back("meaning");
  for (const LayerMeasurement& figure : measurement_table()) {
    if (std::ranges::none_of(analysis.layers,
                             [&](auto& layer) { return figure.applies_to(layer); }))
      continue;
    auto& row = table.rows.emplace_back(1, figure.name);
    for (const LayerAnalysis& layer : analysis.layers)
      row.emplace_back(figure.applies_to(layer) ? figure.measure(layer) : NAN);
    row.emplace_back(figure.meaning);
  }
  return table;
}

Table distances_table(const LayerAnalyses& analysis) {
  Table table{{"layers", "measure", "χ²", "95% from", "to", "χ² by chance", "p"}, {}};
  for (const Comparison& pair : analysis.comparisons) {
    for (const Distance* d : {&pair.thesis, &pair.robust}) {
      table.rows.push_back({pair_name(analysis, pair), d == &pair.thesis ? "thesis" : "robust",
                            d->value, d->low, d->high, d->chance, d->p_value});
    }
  }
  return table;
}

}  // namespace evs
