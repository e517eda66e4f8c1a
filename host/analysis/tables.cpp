#include "host/analysis/tables.h"

#include <numbers>
#include <set>

namespace evs {
namespace {

constexpr double kDegrees = 180 / std::numbers::pi;

using NamedCells = std::vector<std::pair<std::string, Cell>>;

NamedCells describe_cell(const LayerAnalysis& layer, size_t i) {
  const Unit& unit = layer.units[i];
  const Dog& dog = unit.dog;
  const Gabor& gabor = unit.gabor;
  const Tuning& tuning = layer.tuning[i];
  const Activity activity = layer.activity.units.empty() ? Activity{} : layer.activity.units[i];
  return {{"layer", layer.name},
          {"unit", static_cast<double>(i)},
          {"orientedness", unit.orientedness},
          {"skewness", unit.skewness},
          {"kind", name_of(unit.kind)},
          {"robust_orientedness", unit.robust_orientedness},
          {"dog_explained", dog.explained},
          {"dog_x", dog.x},
          {"dog_y", dog.y},
          {"dog_centre_sigma", dog.centre_sigma},
          {"dog_surround_sigma", dog.surround_sigma},
          {"dog_centre_gain", dog.centre_gain},
          {"dog_surround_gain", dog.surround_gain},
          {"dog_offset", dog.offset},
          {"gabor_explained", gabor.explained},
          {"gabor_x", gabor.x},
          {"gabor_y", gabor.y},
          {"gabor_orientation", gabor.orientation * kDegrees},
          {"gabor_frequency", gabor.frequency},
          {"gabor_phase", gabor.phase * kDegrees},
          {"gabor_sigma_x", gabor.sigma_x},
          {"gabor_sigma_y", gabor.sigma_y},
          {"gabor_amplitude", gabor.amplitude},
          {"gabor_offset", gabor.offset},
          {"n_x", gabor.n_x()},
          {"n_y", gabor.n_y()},
          {"sta_correlation", layer.average_match[i]},
          {"preferred_orientation", tuning.orientation},
          {"preferred_frequency", tuning.frequency},
          {"preferred_phase", tuning.phase},
          {"orientation_half_width", tuning.half_width},
          {"circular_variance", tuning.circular_variance},
          {"f1_f0", tuning.f1_f0},
          {"curvature_neighbours", layer.curvature[i].neighbours},
          {"curvature_random", layer.curvature[i].random},
          {"response_mean", activity.mean},
          {"response_deviation", activity.deviation},
          {"sparseness", activity.sparseness},
          {"kurtosis", activity.kurtosis},
          {"surround", unit.surround.strength},
          {"has_surround", unit.surround.significant ? 1.0 : 0.0}};
}

/// Only an analysis with pooling cells has their columns.
NamedCells describe_unit(const Analysis& analysis, const LayerAnalysis& layer, size_t i) {
  NamedCells cells = describe_cell(layer, i);
  if (analysis.layers.back().pools.empty()) return cells;
  const Pool pool = layer.pools.empty() ? Pool{} : layer.pools[i];
  cells.insert(cells.end(),
               {{"subunits", layer.pools.empty() ? NAN : static_cast<double>(pool.subunits.size())},
                {"orientation_spread", pool.orientation_spread},
                {"frequency_spread", pool.frequency_spread},
                {"phase_spread", pool.phase_spread}});
  return cells;
}

/// Of the values that are defined.
double share_below_one(const Values& values) {
  return std::isnan(mean(values)) ? NAN : Bins{0, 2, 2}.shares(values)[0];
}

/// Over pairs of live cells, the mean share of their subunits that both have.
double pool_overlap(const LayerAnalysis& layer) {
  std::vector<std::set<int>> sets;
  for (const int unit : layer.live_sample(layer.units.size())) {
    sets.emplace_back(layer.pools[unit].subunits.begin(), layer.pools[unit].subunits.end());
  }
  Values overlaps;
  for (size_t a = 0; a < sets.size(); ++a) {
    for (size_t b = 0; b < a; ++b) {
      const auto shared = static_cast<double>(
          std::ranges::count_if(sets[a], [&](int i) { return sets[b].contains(i); }));
      overlaps.push_back(shared / (static_cast<double>(sets[a].size() + sets[b].size()) - shared));
    }
  }
  return mean(overlaps);
}

Measurements pooling_figures(const LayerAnalysis& layer) {
  const auto typical = [&](auto of) {
    return median(layer.of_live([&](size_t i) { return std::invoke(of, layer.pools[i]); }));
  };
  return {{"subunits",
           typical([](const Pool& pool) { return static_cast<double>(pool.subunits.size()); })},
          {"pool_overlap", pool_overlap(layer)},
          {"orientation_spread", typical(&Pool::orientation_spread)},
          {"frequency_spread", typical(&Pool::frequency_spread)},
          {"phase_spread", typical(&Pool::phase_spread)},
          {"shuffled_circular_variance", median(layer.control_tuned(&Tuning::circular_variance))},
          {"shuffled_f1_f0", median(layer.control_tuned(&Tuning::f1_f0))},
          {"shuffled_f1_f0_below_1", share_below_one(layer.control_tuned(&Tuning::f1_f0))}};
}

void append(Measurements& all, const std::string& prefix, const Measurements& more) {
  for (const auto& [name, value] : more) all.emplace_back(prefix + name, value);
}

Measurements figures_of(const Mosaic& m) {
  return {{"count", m.count},     {"centre_sigma", m.centre_sigma}, {"radius", m.radius},
          {"covered", m.covered}, {"coverage", m.coverage},         {"regularity", m.regularity}};
}

Measurements figures_of(const Distance& d) {
  return {
      {"", d.value}, {"_low", d.low}, {"_high", d.high}, {"_chance", d.chance}, {"_p", d.p_value}};
}

}  // namespace

Measurements layer_measurements(const LayerAnalysis& layer) {
  const auto typical = [&](const auto& of) { return median(layer.of_live(of)); };
  Measurements all{
      {"round", layer.round_share()},
      {"centre_surround", layer.centre_surround_share()},
      {"surround", typical([&](size_t i) { return layer.units[i].surround.strength; })},
      {"oriented", layer.share(Kind::kOriented)},
      {"other", layer.share(Kind::kOther)},
      {"dead", layer.share(Kind::kDead)},
      {"gabor_like",
       static_cast<double>(std::ranges::count_if(
           layer.units, [&](auto& unit) { return is_gabor_like(unit, layer.size()); })) /
           layer.fields.rows()},
      {"orientedness", median(layer.orientedness())},
      {"robust_orientedness", median(layer.robust_orientedness())}};
  append(all, "on_", figures_of(layer.on));
  append(all, "off_", figures_of(layer.off));
  append(
      all, "",
      {{"orientation_evenness", layer.tiling.orientation_evenness},
       {"frequency", layer.tiling.frequency},
       {"frequency_octaves", layer.tiling.frequency_octaves},
       {"n_x", layer.tiling.n_x},
       {"n_y", layer.tiling.n_y},
       {"macaque_distance", layer.tiling.macaque_distance},
       {"sta_correlation", typical([&](size_t i) { return layer.average_match[i]; })},
       {"circular_variance", median(layer.tuned(&Tuning::circular_variance))},
       {"f1_f0", median(layer.tuned(&Tuning::f1_f0))},
       {"f1_f0_below_1", share_below_one(layer.tuned(&Tuning::f1_f0))},
       {"curvature_neighbours", typical([&](size_t i) { return layer.curvature[i].neighbours; })},
       {"curvature_random", typical([&](size_t i) { return layer.curvature[i].random; })},
       {"sparseness", median(layer.sparseness())},
       {"population_sparseness", layer.activity.population_sparseness}});
  if (!layer.pools.empty()) append(all, "", pooling_figures(layer));
  return all;
}

Measurements all_measurements(const Analysis& analysis) {
  Measurements all;
  for (const LayerAnalysis& layer : analysis.layers) {
    append(all, layer.name + "_", layer_measurements(layer));
  }
  for (const Comparison& pair : analysis.comparisons) {
    const std::string prefix = pair.second == 1 ? ""
                                                : analysis.layers[pair.first].name + "_" +
                                                      analysis.layers[pair.second].name + "_";
    append(all, prefix + "chi_squared", figures_of(pair.thesis));
    append(all, prefix + "robust_chi_squared", figures_of(pair.robust));
  }
  return all;
}

Table units_table(const Analysis& analysis, const std::string& data) {
  Table table;
  for (const auto& cell : describe_unit(analysis, analysis.layers.front(), 0)) {
    table.columns.push_back(cell.first);
  }
  table.columns.emplace_back("data");
  for (const LayerAnalysis& layer : analysis.layers) {
    for (size_t i = 0; i < layer.units.size(); ++i) {
      auto& row = table.rows.emplace_back();
      for (auto& cell : describe_unit(analysis, layer, i)) row.push_back(std::move(cell.second));
      row.emplace_back(data);
    }
  }
  return table;
}

}  // namespace evs
