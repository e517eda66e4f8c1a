#include "host/analysis/measurements.h"

#include <set>

namespace evs {
namespace {

using Layer = const LayerAnalysis&;
using Measure = std::function<double(Layer)>;
using Rows = std::vector<LayerMeasurement>;

Measure share(Kind kind) {
  return [kind](Layer l) { return l.share(kind); };
}
Measure of_tiling(double Tiling::* figure) {
  return [figure](Layer l) { return l.tiling.*figure; };
}
Measure median_of(const std::function<Values(Layer)>& values) {
  return [values](Layer l) { return median(values(l)); };
}

/// The median over live units of one figure of each.
template <class Item, class Figure>
Measure typical(std::vector<Item> LayerAnalysis::* items, Figure figure) {
  return [=](Layer l) {
    return median(l.of_live(
        [&](size_t i) { return static_cast<double>(std::invoke(figure, (l.*items)[i])); }));
  };
}

/// Of the values that are defined.
double share_below_one(const Values& values) {
  return std::isnan(mean(values)) ? NAN : Bins{0, 2, 2}.shares(values)[0];
}

double gabor_like_share(Layer layer) {
  const auto passes = [&](const Unit& unit) { return is_gabor_like(unit, layer.size()); };
  return static_cast<double>(std::ranges::count_if(layer.units, passes)) / layer.fields.rows();
}

/// Over pairs of live cells, the mean share of their subunits that both have.
double pool_overlap(Layer layer) {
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

Rows of_fields() {
  return {
      {"round", "share of units whose field is a compact ON or OFF spot",
       &LayerAnalysis::round_share, Scope::kHeadline},
      {"centre_surround",
       "share of units that are round, and whose receptive field has a surround above the noise",
       &LayerAnalysis::centre_surround_share, Scope::kHeadline},
      {"surround", "median strength of the round units' surrounds, relative to their centres",
       typical(&LayerAnalysis::units, [](const Unit& unit) { return unit.surround.strength; })},
      {"oriented", "share of units that are oriented and localised", share(Kind::kOriented),
       Scope::kHeadline},
      {"other", "share of units that neither fit describes", share(Kind::kOther)},
      {"dead", "share of units with next to no field or no response", share(Kind::kDead),
       Scope::kHeadline},
      {"gabor_like",
       "share of units that a Gabor fits well, clear of the border (Lian et al. 2019)",
       gabor_like_share},
      {"orientedness", "median of the thesis's measure", median_of(&LayerAnalysis::orientedness)},
      {"robust_orientedness", "median of the measure that allows for noise and the border",
       median_of(&LayerAnalysis::robust_orientedness)}};
}

Rows of_mosaic(const std::string& polarity, Mosaic LayerAnalysis::* mosaic) {
  const auto of = [mosaic](auto figure) {
    return [=](Layer l) -> double { return l.*mosaic.*figure; };
  };
  return {
      {polarity + "_count", "units in the mosaic", of(&Mosaic::count)},
      {polarity + "_centre_sigma", "median σ of the centre, in pixels", of(&Mosaic::centre_sigma)},
      {polarity + "_radius", "median radius at half height, in pixels", of(&Mosaic::radius)},
      {polarity + "_covered", "share of the patch within some unit's radius", of(&Mosaic::covered)},
      {polarity + "_coverage", "mean number of units over a point", of(&Mosaic::coverage)},
      {polarity + "_regularity",
       "mean ÷ deviation of the nearest neighbour's distance; about 1.9 if random",
       of(&Mosaic::regularity)}};
}

Rows of_oriented_units() {
  return {
      {"orientation_evenness", "of the oriented units; 1 if all orientations are equally common",
       of_tiling(&Tiling::orientation_evenness)},
      {"frequency", "their median frequency, in cycles per pixel", of_tiling(&Tiling::frequency)},
      {"frequency_octaves", "their range of frequencies, from the 5th to the 95th percentile",
       of_tiling(&Tiling::frequency_octaves)},
      {"n_x", "their median σ across the stripes, in cycles", of_tiling(&Tiling::n_x)},
      {"n_y", "their median σ along the stripes, in cycles", of_tiling(&Tiling::n_y)},
      {"macaque_distance", "χ² between their shapes and the macaque's, from 0 to 1",
       of_tiling(&Tiling::macaque_distance)}};
}

Rows of_responses() {
  return {{"sta_correlation", "median correlation of the spike-triggered average with the field",
           typical(&LayerAnalysis::average_match, std::identity())},
          {"circular_variance", "median; 0 is sharply tuned to orientation, and 1 is untuned",
           typical(&LayerAnalysis::tuning, &Tuning::circular_variance)},
          {"f1_f0", "median; above 1 is a simple cell, and below 1 a complex one",
           typical(&LayerAnalysis::tuning, &Tuning::f1_f0)},
          {"f1_f0_below_1", "share of the responsive units that are complex",
           [](Layer l) { return share_below_one(l.tuned(&Tuning::f1_f0)); }},
          {"curvature_neighbours", "median iso-response curvature, towards similar fields",
           typical(&LayerAnalysis::curvature, &Curvature::neighbours)},
          {"curvature_random", "median iso-response curvature, in random planes",
           typical(&LayerAnalysis::curvature, &Curvature::random)},
          {"sparseness", "median over units; 0 is dense, and 1 is sparse",
           median_of(&LayerAnalysis::sparseness)},
          {"population_sparseness", "the same index across the units, averaged over patches",
           [](Layer l) { return l.activity.population_sparseness; }}};
}

Rows of_pools() {
  constexpr auto kPools = &LayerAnalysis::pools;
  Rows rows{
      {"subunits", "median number of simple cells pooled with a weight above 0.4",
       typical(kPools, [](const Pool& pool) { return pool.subunits.size(); })},
      {"pool_overlap", "mean share of two cells' subunits that both have", pool_overlap},
      {"orientation_spread", "median range of a cell's subunits, in degrees; a proxy for breadth",
       typical(kPools, &Pool::orientation_spread)},
      {"frequency_spread", "the same for frequency, in octaves",
       typical(kPools, &Pool::frequency_spread)},
      {"phase_spread", "the same for phase, in degrees", typical(kPools, &Pool::phase_spread)},
      {"shuffled_circular_variance",
       "the control: each cell's weights on simple cells drawn at random",
       [](Layer l) { return median(l.control_tuned(&Tuning::circular_variance)); }},
      {"shuffled_f1_f0", "the control's median",
       [](Layer l) { return median(l.control_tuned(&Tuning::f1_f0)); }},
      {"shuffled_f1_f0_below_1", "the control's share of complex cells",
       [](Layer l) { return share_below_one(l.control_tuned(&Tuning::f1_f0)); }}};
  for (LayerMeasurement& row : rows) row.scope = Scope::kPooling;
  return rows;
}

void append(Measurements& all, const std::string& prefix, const Measurements& more) {
  for (const auto& [name, value] : more) all.emplace_back(prefix + name, value);
}

Measurements figures_of(const Distance& d) {
  return {
      {"", d.value}, {"_low", d.low}, {"_high", d.high}, {"_chance", d.chance}, {"_p", d.p_value}};
}

}  // namespace

const Rows& measurement_table() {
  static const Rows table = [] {
    Rows all;
    for (const Rows& part :
         {of_fields(), of_mosaic("on", &LayerAnalysis::on), of_mosaic("off", &LayerAnalysis::off),
          of_oriented_units(), of_responses(), of_pools()})
      all.insert(all.end(), part.begin(), part.end());
    return all;
  }();
  return table;
}

Measurements layer_measurements(const LayerAnalysis& layer) {
  Measurements all;
  for (const LayerMeasurement& row : measurement_table()) {
    if (row.applies_to(layer)) all.emplace_back(row.name, row.measure(layer));
  }
  return all;
}

Measurements all_measurements(const LayerAnalyses& analysis) {
  Measurements all;
  for (const LayerAnalysis& layer : analysis.layers)
    append(all, layer.name + "_", layer_measurements(layer));
  for (const Comparison& pair : analysis.comparisons) {
    const std::string prefix = pair.second == 1 ? ""
                                                : analysis.layers[pair.first].name + "_" +
                                                      analysis.layers[pair.second].name + "_";
    append(all, prefix + "chi_squared", figures_of(pair.thesis));
    append(all, prefix + "robust_chi_squared", figures_of(pair.robust));
  }
  return all;
}

}  // namespace evs
