#include "host/analysis/measurements.h"

#include <ranges>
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

/// The share of all units that pass a test.
template <class Item, class Test>
Measure share_of(std::vector<Item> LayerAnalysis::* items, Test passes) {
  return [=](Layer l) {
    const auto count =
        std::ranges::count_if(l.*items, [&](const Item& one) { return passes(one, l); });
    return static_cast<double>(count) / l.fields.rows();
  };
}

/// Of the values that are defined.
double share_above(const Values& values, double level) {
  return std::isnan(mean(values)) ? NAN : Bins{level - 1, level + 1, 2}.shares(values)[1];
}

double share_below_one(const Values& values) { return 1 - share_above(values, 1); }

double cardinal_share(Layer layer) {
  Values angles = layer.recorded(&Physiology::orientation);
  for (double& angle : angles) angle = std::abs(std::fmod(angle, 90) - 45);
  return share_above(angles, 22.5);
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

/// A figure, and the ends of its interval.
Rows with_interval(LayerMeasurement row, const std::function<Estimate(Layer)>& of) {
  const auto end = [&](const std::string& which, double Estimate::* bound) {
    return LayerMeasurement{row.name + "_" + which, row.label + ", " + which + " end",
                            "the " + which + " end of its 95% interval",
                            [=](Layer l) { return of(l).*bound; }};
  };
  row.measure = [=](Layer l) { return of(l).value; };
  return {row, end("low", &Estimate::low), end("high", &Estimate::high)};
}

Rows of_fields() {
  constexpr auto kUnits = &LayerAnalysis::units;
  return {
      {"round", "share of round units", "share of units whose field is a compact ON or OFF spot",
       &LayerAnalysis::round_share, Scope::kHeadline},
      {"centre_surround", "share of centre-surround units",
       "share of units that are round, and whose receptive field has a surround above the noise",
       &LayerAnalysis::centre_surround_share, Scope::kHeadline},
      {"surround", "strength of surrounds",
       "median strength of the round units' surrounds, relative to their centres",
       typical(kUnits, [](const Unit& unit) { return unit.surround.strength; })},
      {"oriented", "share of oriented units", "share of units whose field is striped and localised",
       share(Kind::kOriented), Scope::kHeadline},
      {"other", "share of other units", "share of units that neither fit describes",
       share(Kind::kOther)},
      {"dead", "share of dead units", "share of units with next to no field or no response",
       share(Kind::kDead), Scope::kHeadline},
      {"gabor_like", "share of whole Gabors",
       "share of units that are oriented, and lie clear of the patch's border",
       share_of(kUnits,
                [](const Unit& u, Layer l) {
                  return u.kind == Kind::kOriented && passes_lian_rule(u, l.size());
                })},
      {"well_fitted", "share that passes Lian's rule",
       "share of units, round ones too, that a Gabor fits clear of the border (Lian et al. 2019)",
       share_of(kUnits, [](const Unit& u, Layer l) { return passes_lian_rule(u, l.size()); })},
      {"orientedness", "orientedness",
       "median elongation of the fields' spectra, which is the thesis's measure; 1 is round",
       median_of(&LayerAnalysis::orientedness)},
      {"robust_orientedness", "robust orientedness",
       "median of a like measure that allows for noise and the border",
       median_of(&LayerAnalysis::robust_orientedness)}};
}

Rows of_mosaic(const std::string& prefix, const std::string& polarity,
               Mosaic LayerAnalysis::* mosaic) {
  const auto row = [&](const char* name, const char* label, const char* meaning, auto figure) {
    return LayerMeasurement{prefix + name, label + (" " + polarity) + " units",
                            "of the " + polarity + " units: " + meaning,
                            [=](Layer l) -> double { return l.*mosaic.*figure; }};
  };
  return {
      row("_count", "number of", "their number", &Mosaic::count),
      row("_centre_sigma", "centre σ of", "the median σ of the centre, in pixels",
          &Mosaic::centre_sigma),
      row("_radius", "radius of", "the median radius at half height, in pixels", &Mosaic::radius),
      row("_covered", "share covered by", "the share of the patch within one's radius",
          &Mosaic::covered),
      row("_coverage", "overlap of", "the mean number over a point", &Mosaic::coverage),
      row("_regularity", "regularity of",
          "mean ÷ deviation of the nearest neighbour's distance; about 1.9 if random",
          &Mosaic::regularity)};
}

Rows of_both_mosaics() {
  return {{"on_off_ratio", "ON units per OFF unit", "the number of ON units over that of OFF units",
           [](Layer l) { return l.off.count > 0 ? 1.0 * l.on.count / l.off.count : NAN; },
           Scope::kHeadline}};
}

Rows of_oriented_units() {
  return {{"orientation_evenness", "evenness of orientations",
           "of the oriented units; 1 if all orientations are equally common",
           of_tiling(&Tiling::orientation_evenness)},
          {"frequency", "frequency (cycles per pixel)",
           "their median frequency, in cycles per pixel", of_tiling(&Tiling::frequency)},
          {"frequency_octaves", "range of frequencies (octaves)",
           "their range of frequencies, from the 5th to the 95th percentile",
           of_tiling(&Tiling::frequency_octaves)},
          {"n_x", "width of fields (cycles)", "their median σ across the stripes, in cycles",
           of_tiling(&Tiling::n_x)},
          {"n_y", "length of fields (cycles)", "their median σ along the stripes, in cycles",
           of_tiling(&Tiling::n_y)}};
}

Rows of_receptive_fields() {
  constexpr auto kReceptive = &LayerAnalysis::receptive;
  return {
      {"rf_round", "share of round receptive fields",
       "share of units whose receptive field, in the image's own pixels, is round",
       share_of(kReceptive, [](const Unit& u, Layer /*l*/) { return u.is_round(); })},
      {"rf_oriented", "share of oriented receptive fields", "the share in which it is oriented",
       share_of(kReceptive, [](const Unit& u, Layer /*l*/) { return u.kind == Kind::kOriented; })},
      {"rf_n_x", "width of receptive fields (cycles)",
       "median σ across the stripes of all that a Gabor fits, blobs too, in cycles",
       [](Layer l) { return l.shapes.typical(&Point::x); }},
      {"rf_n_y", "length of receptive fields (cycles)", "the same along the stripes",
       [](Layer l) { return l.shapes.typical(&Point::y); }}};
}

Rows of_responses() {
  constexpr auto kTuning = &LayerAnalysis::tuning;
  constexpr auto kCurvature = &LayerAnalysis::curvature;
  return {
      {"sta_correlation", "match of field and white-noise average",
       "median correlation of the spike-triggered average with the field",
       typical(&LayerAnalysis::average_match, std::identity())},
      {"circular_variance", "circular variance above the blank",
       "median, of the excess over a blank screen with noise off; 0 is sharply tuned to "
       "orientation, and 1 is untuned",
       typical(kTuning, &Tuning::circular_variance)},
      {"f1_f0", "F1/F0 above the blank",
       "median, of the same excess; above 1 is a simple cell, and below 1 a complex one",
       typical(kTuning, &Tuning::f1_f0)},
      {"f1_f0_below_1", "share of complex cells", "share of the responsive units that are complex",
       [](Layer l) { return share_below_one(l.tuned(&Tuning::f1_f0)); }},
      {"curvature_neighbours", "curvature towards neighbours",
       "median iso-response curvature, towards similar fields",
       typical(kCurvature, &Curvature::neighbours)},
      {"curvature_random", "curvature in random planes",
       "median iso-response curvature, in random planes", typical(kCurvature, &Curvature::random)},
      {"sparseness", "lifetime sparseness", "median over units; 0 is dense, and 1 is sparse",
       median_of(&LayerAnalysis::sparseness)},
      {"population_sparseness", "population sparseness",
       "the same index across the units, averaged over patches",
       [](Layer l) { return l.activity.population_sparseness; }}};
}

Rows of_battery() {
  constexpr auto kCells = &LayerAnalysis::physiology;
  return {
      {"responsive", "share that gratings drive",
       "share of units that gratings drive; the figures below are of these units' firing rates",
       share_of(kCells, [](const Physiology& p, Layer /*l*/) { return p.responsive; })},
      {"raw_circular_variance", "circular variance", "median, with no blank subtracted",
       typical(kCells, &Physiology::circular_variance)},
      {"raw_half_width", "orientation half-width (degrees)",
       "median half-width of orientation tuning, in degrees",
       typical(kCells, &Physiology::half_width)},
      {"raw_f1_f0", "F1/F0", "median, with no blank subtracted",
       typical(kCells, &Physiology::f1_f0)},
      {"orthogonal_ratio", "orthogonal ratio",
       "median rate at right angles to the best orientation, over the best rate",
       typical(kCells, &Physiology::orthogonal_ratio)},
      {"cardinal", "share of cardinal orientations",
       "share that prefers vertical or horizontal to oblique; 0.55 in the macaque", cardinal_share},
      {"frequency_bandwidth", "frequency bandwidth (octaves)",
       "median width of frequency tuning, in octaves",
       typical(kCells, &Physiology::frequency_bandwidth)},
      {"suppression", "surround suppression",
       "median share of the response that a large disc removes; a small patch understates it",
       typical(kCells, &Physiology::suppression)},
      {"nominal_contrast", "contrast is nominal",
       "1 if its inputs are not light, so that full contrast is three of their deviations",
       [](Layer l) { return l.nominal_contrast ? 1.0 : 0.0; }},
      {"saturation", "response at full over half contrast",
       "median response at full contrast over that at half; 2 is linear, and 1 is saturated",
       typical(kCells, &Physiology::saturation)},
      {"c50", "half-saturating contrast",
       "median contrast for half of the fitted maximum; above 1, a unit does not saturate",
       typical(kCells, &Physiology::c50)},
      {"contrast_exponent", "contrast exponent", "median steepness of that fit",
       typical(kCells, &Physiology::exponent)},
      {"masking", "cross-orientation masking",
       "median share of the response that a second grating, at right angles, removes",
       typical(kCells, &Physiology::masking)},
      {"masked", "share of masked units", "share in which that is 0.1 or more",
       [](Layer l) { return share_above(l.recorded(&Physiology::masking), 0.1); }}};
}

Rows of_scorecard() {
  Rows rows = with_interval({.name = "score",
                             .label = "similarity to macaque V1",
                             .meaning = "mean similarity to the macaque in five kinds of tuning; "
                                        "1 is as like as the data is to itself",
                             .scope = Scope::kHeadline},
                            [](Layer l) { return l.scorecard.score; });
  for (size_t i = 0; i < macaque_properties().size(); ++i) {
    const MacaqueProperty& property = macaque_properties()[i];
    rows.push_back({std::string("score_") + property.name, "score for " + property.words(),
                    "similarity over its ceiling, in " + property.words(), [i](Layer l) {
                      return l.scorecard.properties[i].similarity.value / ceiling_of(i);
                    }});
  }
  return rows;
}

Rows of_information() {
  return {
      {"information_upper", "information, upper bound (bits)",
       "an upper bound on the bits about a patch that reach the layer",
       [](Layer l) { return l.information.upper; }},
      {"information_decoded", "information, decoder's estimate (bits)",
       "the bits that a linear decoder gets back: an estimate, and no bound for natural patches",
       [](Layer l) { return l.information.decoded; }},
      {"information_channel", "capacity of its own noise (bits)",
       "the bound that the layer's own noise sets, which counts earlier noise as signal",
       [](Layer l) { return l.information.channel; }}};
}

Rows of_pools() {
  constexpr auto kPools = &LayerAnalysis::pools;
  Rows rows{{"subunits", "subunits", "median number of simple cells pooled with a weight above 0.4",
             typical(kPools, [](const Pool& pool) { return pool.subunits.size(); })},
            {"pool_overlap", "overlap of pools", "mean share of two cells' subunits that both have",
             pool_overlap},
            {"orientation_spread", "spread of orientations (degrees)",
             "median range of a cell's subunits, in degrees; a proxy for breadth",
             typical(kPools, &Pool::orientation_spread)},
            {"frequency_spread", "spread of frequencies (octaves)",
             "the same for frequency, in octaves", typical(kPools, &Pool::frequency_spread)},
            {"phase_spread", "spread of phases (degrees)", "the same for phase, in degrees",
             typical(kPools, &Pool::phase_spread)},
            {"alignment", "alignment of subunits",
             "median; 1 if a cell's oriented subunits are parallel, and 0 if they are unrelated",
             typical(kPools, &Pool::alignment)},
            {"shuffled_circular_variance", "circular variance with shuffled weights",
             "the control: each cell's weights on simple cells drawn at random",
             [](Layer l) { return median(l.control_tuned(&Tuning::circular_variance)); }},
            {"shuffled_f1_f0", "F1/F0 with shuffled weights", "the control's median",
             [](Layer l) { return median(l.control_tuned(&Tuning::f1_f0)); }},
            {"shuffled_f1_f0_below_1", "share of complex cells with shuffled weights",
             "the control's share of complex cells",
             [](Layer l) { return share_below_one(l.control_tuned(&Tuning::f1_f0)); }}};
  for (LayerMeasurement& row : rows) row.scope = Scope::kPooling;
  return rows;
}

Rows of_colour() {
  constexpr auto kUnits = &LayerAnalysis::opponency;
  const auto of_kind = [](ColourKind kind) {
    return share_of(kUnits,
                    [kind](const Opponency& unit, Layer /*l*/) { return unit.kind == kind; });
  };
  Rows rows{{"achromatic", "share of achromatic units", "share of units that oppose no colours",
             of_kind(ColourKind::kAchromatic)},
            {"red_green", "share of red-green units",
             "share that opposes L and M, or red and green", of_kind(ColourKind::kRedGreen)},
            {"blue_yellow", "share of blue-yellow units",
             "share that opposes S, or blue, to the other two", of_kind(ColourKind::kBlueYellow)},
            {"double_opponent", "share of double-opponent units",
             "share that opposes colours, and whose pattern has regions of opposite sign that "
             "about cancel",
             share_of(kUnits, [](const Opponency& unit, Layer /*l*/) { return unit.is_double; })}};
  for (LayerMeasurement& row : rows) row.scope = Scope::kColour;
  return rows;
}

/// The share of live units that pass a test.
template <class Test>
Measure share_of_live(Test passes) {
  return [=](Layer l) {
    return mean(l.of_live([&](size_t i) { return passes(l.motion[i], l.units[i]) ? 1.0 : 0.0; }));
  };
}

Rows of_motion() {
  using Moving = const MotionTuning&;
  constexpr auto kUnits = &LayerAnalysis::motion;
  Rows rows{
      {"direction_index", "direction index",
       "median; 0 if opposite directions drive a unit alike, and 1 if only one does",
       median_of(&LayerAnalysis::direction_indices)},
      {"direction_selective", "share of direction-selective units",
       "share of the live units in which it is above 1/3. Fields of noise pass too",
       share_of_live(
           [](Moving m, const Unit& /*u*/) { return m.tuning.index > kDirectionSelective; })},
      {"direction_selective_oriented", "share of oriented, direction-selective units",
       "share of the live units that pass and also have an oriented field, which noise has not",
       share_of_live([](Moving m, const Unit& u) {
         return m.tuning.index > kDirectionSelective && u.kind == Kind::kOriented;
       })},
      {"tilt", "tilt in space and time",
       "median direction index of the fields alone, as linear filters",
       typical(kUnits, &MotionTuning::tilt)},
      {"inseparable", "share of inseparable fields",
       "share of the live units whose field is no product of one pattern and one course in time",
       share_of_live(
           [](Moving m, const Unit& /*u*/) { return m.course.inseparability >= kInseparable; })},
      {"peak_lag", "lag of the peak (frames)",
       "median number of frames by which a field's peak precedes the latest",
       typical(kUnits, [](Moving m) { return m.course.peak_lag; })},
      {"rebound", "rebound", "median size of a temporal kernel's opposite lobe, over its main one",
       typical(kUnits, [](Moving m) { return m.course.rebound; })},
      {"latest_power", "share of power in the latest frame",
       "mean share of a field's power that lies in its latest frame",
       [](Layer l) { return l.power_by_frame().back(); }}};
  for (LayerMeasurement& row : rows) row.scope = Scope::kMotion;
  return rows;
}

void append(Measurements& all, const std::string& prefix, const Measurements& more) {
  for (const auto& [name, value] : more) all.emplace_back(prefix + name, value);
}

Measurements figures_of(const Distance& d) {
  return {
      {"", d.value}, {"_low", d.low}, {"_high", d.high}, {"_chance", d.chance}, {"_p", d.p_value}};
}

void append_distances(Measurements& all, const std::vector<std::string>& layers,
                      const Comparison& pair) {
  const std::string prefix =
      pair.second == 1 ? "" : layers[pair.first] + "_" + layers[pair.second] + "_";
  append(all, prefix + "chi_squared", figures_of(pair.thesis));
  append(all, prefix + "robust_chi_squared", figures_of(pair.robust));
}

}  // namespace

const Rows& measurement_table() {
  static const Rows table = [] {
    Rows all;
    const Rows shapes = with_interval({"macaque_distance", "distance from the macaque's shapes",
                                       "χ² between those shapes and the macaque's, from 0 to 1"},
                                      [](Layer l) { return l.shapes.macaque_distance; });
    for (const Rows& part :
         {of_fields(), of_mosaic("on", "ON", &LayerAnalysis::on),
          of_mosaic("off", "OFF", &LayerAnalysis::off), of_both_mosaics(), of_oriented_units(),
          of_receptive_fields(), shapes, of_responses(), of_battery(), of_scorecard(),
          of_information(), of_pools(), of_colour(), of_motion()})
      all.append_range(part);
    return all;
  }();
  return table;
}

const LayerMeasurement& measurement_named(const std::string& name) {
  const Rows& table = measurement_table();
  return table.at(std::ranges::find(table, name, &LayerMeasurement::name) - table.begin());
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
  if (!std::isnan(analysis.input_information))
    all.emplace_back(kInputInformation, analysis.input_information);
  std::vector<std::string> names(analysis.layers.size());
  std::ranges::transform(analysis.layers, names.begin(), &LayerAnalysis::name);
  for (const Comparison& pair : analysis.comparisons) append_distances(all, names, pair);
  return all;
}

std::vector<std::string> all_measurement_names(const std::vector<std::string>& layers,
                                               const InputShape& shape, bool pools) {
  Measurements all{{kInputInformation, NAN}};
  for (size_t second = 0; second < layers.size(); ++second) {
    for (const LayerMeasurement& row : measurement_table()) {
      if (row.applies_to(shape, pools && second + 1 == layers.size()))
        all.emplace_back(layers[second] + "_" + row.name, NAN);
    }
    for (size_t first = 0; first < second; ++first) append_distances(all, layers, {first, second});
  }
  const auto names = std::views::keys(all);
  return {names.begin(), names.end()};
}

}  // namespace evs
