#include "host/report/prose.h"

#include <fmt/format.h>

#include <map>

#include "host/analysis/tables.h"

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

const std::string& meaning_of(const std::string& name) {
  static const std::map<std::string, std::string> meanings{
      {"round", "share of units whose field is a compact ON or OFF spot"},
      {"centre_surround",
       "share of units that are round, and whose receptive field has a surround above the noise"},
      {"surround", "median strength of the round units' surrounds, relative to their centres"},
      {"oriented", "share of units that are oriented and localised"},
      {"other", "share of units that neither fit describes"},
      {"dead", "share of units with next to no field or no response"},
      {"orientedness", "median of the thesis's measure"},
      {"robust_orientedness", "median of the measure that allows for noise and the border"},
      {"gabor_like",
       "share of units that a Gabor fits well, clear of the border (Lian et al. 2019)"},
      {"f1_f0_below_1", "share of the responsive units that are complex"},
      {"subunits", "median number of simple cells pooled with a weight above 0.4"},
      {"pool_overlap", "mean share of two cells' subunits that both have"},
      {"orientation_spread", "median range of a cell's subunits, in degrees; a proxy for breadth"},
      {"frequency_spread", "the same for frequency, in octaves"},
      {"phase_spread", "the same for phase, in degrees"},
      {"shuffled_circular_variance",
       "the control: each cell's weights on simple cells drawn at random"},
      {"shuffled_f1_f0", "the control's median"},
      {"shuffled_f1_f0_below_1", "the control's share of complex cells"},
      {"count", "units in the mosaic"},
      {"centre_sigma", "median σ of the centre, in pixels"},
      {"radius", "median radius at half height, in pixels"},
      {"covered", "share of the patch within some unit's radius"},
      {"coverage", "mean number of units over a point"},
      {"regularity", "mean ÷ deviation of the nearest neighbour's distance; about 1.9 if random"},
      {"orientation_evenness", "of the oriented units; 1 if all orientations are equally common"},
      {"frequency", "their median frequency, in cycles per pixel"},
      {"frequency_octaves", "their range of frequencies, from the 5th to the 95th percentile"},
      {"n_x", "their median σ across the stripes, in cycles"},
      {"n_y", "their median σ along the stripes, in cycles"},
      {"macaque_distance", "χ² between their shapes and the macaque's, from 0 to 1"},
      {"sta_correlation", "median correlation of the spike-triggered average with the field"},
      {"circular_variance", "median; 0 is sharply tuned to orientation, and 1 is untuned"},
      {"f1_f0", "median; above 1 is a simple cell, and below 1 a complex one"},
      {"curvature_neighbours", "median iso-response curvature, towards similar fields"},
      {"curvature_random", "median iso-response curvature, in random planes"},
      {"sparseness", "median over units; 0 is dense, and 1 is sparse"},
      {"population_sparseness", "the same index across the units, averaged over patches"}};
  const bool polar = name.starts_with("on_") || name.starts_with("off_");
  return meanings.at(polar ? name.substr(name.find('_') + 1) : name);
}

std::string pooling_line(const LayerAnalysis& layer) {
  const double variance = median(layer.tuned(&Tuning::circular_variance));
  if (std::isnan(variance)) return verdict(layer);
  const double control = median(layer.control_tuned(&Tuning::circular_variance));
  return fmt::format(
      "{}; median circular variance {:.2f}{}", verdict(layer), variance,
      std::isnan(control) ? "" : fmt::format(", and {:.2f} with shuffled weights", control));
}

std::string pair_name(const Analysis& analysis, const Comparison& pair) {
  return analysis.layers[pair.first].title + " and " + analysis.layers[pair.second].title;
}

}  // namespace

std::string finding(const Analysis& analysis) {
  std::string sentence;
  for (const LayerAnalysis& layer : analysis.layers) {
    if (!sentence.empty()) sentence += &layer == &analysis.layers.back() ? ", and " : ", ";
    std::string clause = verdict(layer);
    if (!sentence.empty() && clause.starts_with("The ")) clause[0] = 't';
    sentence += clause;
  }
  return sentence + ".";
}

std::vector<std::string> summary_lines(const Analysis& analysis) {
  std::vector<std::string> lines;
  for (const LayerAnalysis& layer : analysis.layers) {
    if (!layer.pools.empty()) {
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

Table layers_table(const Analysis& analysis) {
  Table table{{"measurement"}, {}};
  for (const auto& figure : layer_measurements(analysis.layers.back()))
    table.rows.push_back({figure.first});
  for (const LayerAnalysis& layer : analysis.layers) {
    table.columns.push_back(layer.title);
    const Measurements figures = layer_measurements(layer);
    for (auto& row : table.rows)
      row.emplace_back(measurement(figures, std::get<std::string>(row[0])));
  }
  table.columns.emplace_back("meaning");
  for (auto& row : table.rows) row.emplace_back(meaning_of(std::get<std::string>(row[0])));
  return table;
}

Table distances_table(const Analysis& analysis) {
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
