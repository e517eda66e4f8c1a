#include "host/analysis/unit_table.h"

#include <numbers>

namespace evs {
namespace {

constexpr double kDegrees = 180 / std::numbers::pi;

using NamedCells = std::vector<std::pair<std::string, Cell>>;

NamedCells describe_cell(const LayerAnalysis& layer, size_t i) {
  const Unit& unit = layer.units[i];
  const Dog& dog = unit.dog;
  const Gabor& gabor = unit.gabor;
  const Tuning& tuning = layer.tuning[i];
  const Unit& receptive = layer.receptive[i];
  const Point shape = shape_of(receptive, layer.size()).value_or(Point{NAN, NAN});
  const Physiology& recorded = layer.physiology[i];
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
          {"has_surround", unit.surround.significant ? 1.0 : 0.0},
          {"rf_kind", name_of(receptive.kind)},
          {"rf_n_x", shape.x},
          {"rf_n_y", shape.y},
          {"raw_orientation", recorded.orientation},
          {"raw_frequency", recorded.frequency},
          {"raw_circular_variance", recorded.circular_variance},
          {"raw_half_width", recorded.half_width},
          {"raw_f1_f0", recorded.f1_f0},
          {"orthogonal_ratio", recorded.orthogonal_ratio},
          {"frequency_bandwidth", recorded.frequency_bandwidth},
          {"suppression", recorded.suppression},
          {"saturation", recorded.saturation},
          {"c50", recorded.c50},
          {"contrast_exponent", recorded.exponent},
          {"masking", recorded.masking}};
}

NamedCells describe_pool(const LayerAnalysis& layer, size_t i) {
  const Pool pool = layer.pools.empty() ? Pool{} : layer.pools[i];
  return {{"subunits", layer.pools.empty() ? NAN : static_cast<double>(pool.subunits.size())},
          {"orientation_spread", pool.orientation_spread},
          {"frequency_spread", pool.frequency_spread},
          {"phase_spread", pool.phase_spread}};
}

NamedCells describe_colour(const LayerAnalysis& layer, size_t i) {
  const Opponency unit = layer.has_colour() ? layer.opponency[i] : Opponency{};
  const ColourWeights rgb = layer.colour == ColourSpace::kRgb ? unit.own : Opponency{}.own;
  return {{"colour_kind", unit.kind ? name_of(*unit.kind) : ""},
          {"double_opponent", unit.kind ? static_cast<double>(unit.is_double) : NAN},
          {"colour_purity", unit.purity},
          {"cone_l", unit.cones[0]},
          {"cone_m", unit.cones[1]},
          {"cone_s", unit.cones[2]},
          {"weight_red", rgb[0]},
          {"weight_green", rgb[1]},
          {"weight_blue", rgb[2]}};
}

NamedCells describe_motion(const LayerAnalysis& layer, size_t i) {
  const MotionTuning unit = layer.has_motion() ? layer.motion[i] : MotionTuning{};
  return {{"direction_index", unit.tuning.index},
          {"preferred_direction", unit.tuning.direction},
          {"preferred_rate", unit.tuning.rate},
          {"preferred_speed", unit.tuning.speed},
          {"direction_contrast", unit.tuning.contrast},
          {"tilt", unit.tilt},
          {"inseparability", unit.course.inseparability},
          {"peak_lag", unit.course.peak_lag},
          {"rebound", unit.course.rebound}};
}

/// Only an analysis with pooling cells, colours or frames has their columns.
NamedCells describe_unit(const LayerAnalyses& analysis, const LayerAnalysis& layer, size_t i) {
  NamedCells cells = describe_cell(layer, i);
  if (!analysis.layers.back().pools.empty()) cells.append_range(describe_pool(layer, i));
  if (std::ranges::any_of(analysis.layers, &LayerAnalysis::has_colour))
    cells.append_range(describe_colour(layer, i));
  if (std::ranges::any_of(analysis.layers, &LayerAnalysis::has_motion))
    cells.append_range(describe_motion(layer, i));
  return cells;
}

}  // namespace

Table units_table(const LayerAnalyses& analysis, const std::string& data) {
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

Table activity_table(const std::string& layer, const LayerActivity& activity) {
  Table table{{"layer", "unit", "response_mean", "response_deviation", "sparseness", "kurtosis"},
              {}};
  for (int i = 0; const Activity& unit : activity.units)
    table.rows.push_back(
        {layer, 1.0 * i++, unit.mean, unit.deviation, unit.sparseness, unit.kurtosis});
  return table;
}

}  // namespace evs
