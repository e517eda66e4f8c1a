#include "host/analysis/analysis.h"

#include "host/analysis/separation.h"
#include "host/base/matrix.h"
#include "host/base/parallel.h"

namespace evs {
namespace {

/// Marks as dead the units whose spread is under 5% of the layer's 90th percentile.
void mark_faint(std::vector<Unit>& units, const Values& spreads) {
  const double limit = 0.05 * quantile(spreads, 0.9);
  for (size_t i = 0; i < units.size(); ++i) {
    if (spreads[i] < limit || spreads[i] == 0) units[i].kind = Kind::kDead;
  }
}

/// A unit that stays below zero is off, however its leak varies.
Values response_spreads(const LayerActivity& activity) {
  Values spreads;
  for (const Activity& unit : activity.units)
    spreads.push_back(unit.peak <= 0 ? 0 : unit.deviation);
  return spreads;
}

void mark_dead(LayerAnalysis& layer) {
  Values field_spreads;
  for (int i = 0; i < layer.fields.rows(); ++i) {
    field_spreads.push_back(deviation(to_values(layer.fields.row(i))));
  }
  mark_faint(layer.units, field_spreads);
  // A unit that never responds can still have a large field.
  if (!layer.activity.units.empty()) mark_faint(layer.units, response_spreads(layer.activity));
}

/// A complex cell responds alike to a pattern and its negative, so its average holds nothing but
/// rounding or the cell's own noise. Such an average is emptied, so that nothing is fitted to it.
void empty_faint_averages(Array& averages, const Array& noise_responses, int stimuli) {
  const LayerActivity activity = measure_activity(noise_responses);
  for (int i = 0; i < averages.rows(); ++i) {
    const double chance = static_cast<double>(averages.cols()) / stimuli;
    const double explained =
        as_vector(averages.row(i)).squaredNorm() / std::pow(activity.units[i].deviation, 2);
    if (!(explained > 0.01 + 1.5 * chance)) std::ranges::fill(averages.row(i), 0.0F);
  }
}

/// Returns how much each unit's response varies, since such fields do not show which are dead.
Values take_averages_as_fields(LayerAnalysis& layer, const Subject& subject,
                               const AnalysisSettings& settings) {
  const Array responses = survey(subject);
  layer.averages = spike_triggered_averages(subject, settings.noise_stimuli);
  layer.fields = layer.averages;
  empty_faint_averages(layer.fields, responses.take_rows(0, kSurveyNoise), settings.noise_stimuli);
  Values spreads;
  for (const Activity& unit :
       (layer.activity.units.empty() ? measure_activity(responses) : layer.activity).units)
    spreads.push_back(unit.deviation);
  return spreads;
}

/// Keeps the fields and averages whole, and puts their main spatial components in their place.
void set_frames_and_colours_aside(LayerAnalysis& layer, const LayerInput& input,
                                  const AnalysisSettings& settings) {
  layer.whole_averages = layer.averages.rows() > 0
                             ? layer.averages
                             : spike_triggered_averages(input.subject, settings.noise_stimuli);
  layer.whole_fields = layer.fields;
  if (input.saw_only_grey) make_grey(layer.whole_fields);
  const Array profiles = main_profiles(layer.whole_fields, layer.shape);
  layer.fields = spatial_components(layer.whole_fields, profiles);
  layer.averages = spatial_components(layer.whole_averages, profiles);
}

void measure_colours(LayerAnalysis& layer) {
  layer.opponency.resize(layer.units.size());
  for (const int unit : layer.live_sample(layer.units.size())) {
    if (!as_vector(layer.fields.row(unit)).isZero(0))
      layer.opponency[unit] =
          measure_opponency(layer.whole_fields.row(unit), layer.shape, layer.colour);
  }
}

void measure_motion(LayerAnalysis& layer, const LayerInput& input) {
  const auto tuning = measure_directions(input.subject);
  const auto linear =
      input.fields_are_receptive
          ? tuning
          : measure_directions(rectified_filters(layer.whole_fields, layer.shape.colours));
  layer.motion.resize(layer.units.size());
  for (const int unit : layer.live_sample(layer.units.size())) {
    layer.motion[unit] = {tuning[unit], linear[unit].index};
    if (!as_vector(layer.fields.row(unit)).isZero(0))
      layer.motion[unit].course =
          measure_time_course(layer.whole_fields.row(unit), layer.shape.frames);
  }
}

void mark_unresponsive(LayerAnalysis& layer, const Values& spreads) {
  for (Unit& unit : layer.units) unit.kind = unit.kind == Kind::kDead ? Kind::kOther : unit.kind;
  mark_faint(layer.units, spreads);
}

void measure_fields(LayerAnalysis& layer, FieldSpectra spectra, int threads) {
  layer.units.resize(layer.fields.rows());
  layer.spectra = std::move(spectra.amplitudes);
  layer.fits = Array(layer.fields.shape);
  parallel_for(layer.fields.rows(), threads, [&](int i) {
    const Field field{layer.fields.row(i), layer.size()};
    layer.units[i] = measure_field(field);
    layer.units[i].orientedness = spectra.orientedness[i];
    std::ranges::copy(draw_fit(layer.units[i], field.size), layer.fits.row(i).begin());
  });
}

void measure_population(LayerAnalysis& layer) {
  layer.on_contours = coverage_contours(layer.fields, layer.units, Kind::kOn);
  layer.off_contours = coverage_contours(layer.fields, layer.units, Kind::kOff);
  layer.on = measure_mosaic(layer.units, Kind::kOn, layer.size());
  layer.off = measure_mosaic(layer.units, Kind::kOff, layer.size());
  layer.tiling = measure_tiling(layer.units);
}

void probe(LayerAnalysis& layer, const Subject& subject, const AnalysisSettings& settings) {
  layer.tuning = measure_tuning(subject);
  if (layer.averages.rows() == 0)
    layer.averages = spike_triggered_averages(subject, settings.noise_stimuli);
  for (int i = 0; i < layer.fields.rows(); ++i) {
    layer.average_match.push_back(
        correlation(to_values(layer.averages.row(i)), to_values(layer.fields.row(i))));
  }
  layer.curvature.resize(layer.units.size());
  for (const int unit : layer.live_sample(settings.curvature_units)) {
    if (as_vector(layer.fields.row(unit)).isZero(0)) continue;
    layer.curvature[unit] =
        measure_curvature(subject, layer.whole(), unit, settings.curvature_planes);
  }
}

/// On a small patch even an untrained decoder's clouds are compact. But they have little to do with
/// what their units respond to.
void doubt_small_spots(LayerAnalysis& layer) {
  if (layer.size() >= 16) return;
  for (size_t i = 0; i < layer.units.size(); ++i) {
    if (layer.units[i].is_round() && !(layer.average_match[i] >= 0.6))
      layer.units[i].kind = Kind::kOther;
  }
}

void measure_surrounds(LayerAnalysis& layer, const Array& receptive_fields, int threads) {
  parallel_for(layer.fields.rows(), threads, [&](int i) {
    Unit& unit = layer.units[i];
    if (unit.is_round())
      unit.surround = measure_surround({receptive_fields.row(i), layer.size()}, unit.dog);
  });
}

void measure_receptive_fields(LayerAnalysis& layer, const Subject& subject, bool same_as_fields,
                              int threads) {
  layer.receptive_fields = same_as_fields ? layer.fields : in_image_pixels(layer.averages, subject);
  layer.receptive = layer.units;
  parallel_for(same_as_fields ? 0 : layer.fields.rows(), threads, [&](int i) {
    Unit& unit = layer.receptive[i];
    if (unit.kind == Kind::kDead) return;
    unit = measure_field({layer.receptive_fields.row(i), layer.size()});
    if (unit.kind == Kind::kDead) unit.kind = Kind::kOther;  // white noise may not drive it
  });
  layer.shapes = measure_shapes(layer.receptive, layer.size());
}

/// With all but its physiology.
void add_layer(std::vector<LayerAnalysis>& layers, const LayerInput& input,
               const AnalysisSettings& settings, Backend& backend, int threads) {
  LayerAnalysis layer{input.name, input.title, input.field_kind, input.fields};
  layer.is_map = input.is_map;
  layer.shape = input.subject.shape();
  layer.colour = input.colour;
  if (input.responses.rows() > 1) layer.activity = measure_activity(input.responses);
  const Values spreads =
      layer.fields.rows() == 0 ? take_averages_as_fields(layer, input.subject, settings) : Values{};
  if (layer.shape.planes() > 1) set_frames_and_colours_aside(layer, input, settings);
  measure_fields(layer, spectra_of(backend, layer.fields), threads);
  spreads.empty() ? mark_dead(layer) : mark_unresponsive(layer, spreads);
  probe(layer, input.subject, settings);
  if (!input.fields_are_receptive) doubt_small_spots(layer);
  measure_population(layer);
  measure_surrounds(layer, input.fields_are_receptive ? layer.fields : layer.averages, threads);
  measure_receptive_fields(layer, input.subject, input.fields_are_receptive || !spreads.empty(),
                           threads);
  if (layer.has_colour()) measure_colours(layer);
  if (layer.has_motion()) measure_motion(layer, input);
  if (input.control) layer.control_tuning = measure_tuning(*input.control);
  for (int i = 0; i < input.pooling.rows(); ++i)
    layer.pools.push_back(measure_pool(input.pooling.row(i), layers.back().units));
  layers.push_back(std::move(layer));
}

void add_physiology(LayerAnalysis& layer, std::vector<Physiology> battery, const Subject& subject,
                    const AnalysisSettings& settings) {
  layer.nominal_contrast = !subject.sees_light();
  layer.physiology = std::move(battery);
  std::vector<std::optional<Point>> centres;
  for (size_t i = 0; i < layer.units.size(); ++i) {
    if (layer.units[i].kind == Kind::kDead) layer.physiology[i] = {};
    const auto centre = centre_of(layer.receptive[i], layer.size());
    centres.push_back(centre ? centre : centre_of(layer.units[i], layer.size()));
  }
  add_size_tuning(layer.physiology, subject, std::move(centres), settings.size_units);
  layer.scorecard = score_against_macaque(layer.physiology, layer.size());
}

Comparison compare(const std::vector<LayerAnalysis>& layers, size_t first, size_t second,
                   int resamples) {
  const LayerAnalysis& a = layers[first];
  const LayerAnalysis& b = layers[second];
  return {
      first, second,
      histogram_distance(a.orientedness(), b.orientedness(), kOrientednessBins, resamples),
      histogram_distance(a.robust_orientedness(), b.robust_orientedness(), kRobustBins, resamples)};
}

}  // namespace

double LayerAnalysis::share(Kind kind) const {
  return static_cast<double>(std::ranges::count(units, kind, &Unit::kind)) /
         static_cast<double>(units.size());
}

double LayerAnalysis::centre_surround_share() const {
  return static_cast<double>(
             std::ranges::count_if(units, [](auto& unit) { return unit.surround.significant; })) /
         static_cast<double>(units.size());
}

double LayerAnalysis::share_without_field() const {
  double count = 0;
  for (const int unit : live_sample(units.size()))
    count += as_vector(fields.row(unit)).isZero(0) ? 1 : 0;
  return count / static_cast<double>(units.size());
}

std::vector<int> LayerAnalysis::live_sample(size_t count) const {
  std::vector<int> live;
  for (int i = 0; i < std::ssize(units); ++i) {
    if (units[i].kind != Kind::kDead) live.push_back(i);
  }
  return evenly_spaced(live, count);
}

Values LayerAnalysis::orientedness() const {
  Values values(units.size());
  std::ranges::transform(units, values.begin(), &Unit::orientedness);
  return values;
}

Values LayerAnalysis::robust_orientedness() const {
  return of_live([&](size_t i) { return units[i].robust_orientedness; });
}

Values LayerAnalysis::tuned(double Tuning::* figure) const {
  return of_live([&](size_t i) { return tuning[i].*figure; });
}

Values LayerAnalysis::control_tuned(double Tuning::* figure) const {
  if (control_tuning.empty()) return {};
  return of_live([&](size_t i) { return control_tuning[i].*figure; });
}

Values LayerAnalysis::recorded(double Physiology::* figure) const {
  return of_live([&](size_t i) { return physiology[i].*figure; });
}

Values LayerAnalysis::sparseness() const {
  if (activity.units.empty()) return {};
  return of_live([&](size_t i) { return activity.units[i].sparseness; });
}

Values LayerAnalysis::direction_indices() const {
  if (motion.empty()) return {};
  return of_live([&](size_t i) { return motion[i].tuning.index; });
}

Values LayerAnalysis::power_by_frame() const {
  Values shares;
  for (int frame = 0; frame < shape.frames; ++frame) {
    shares.push_back(mean(of_live([&](size_t i) {
      const Values& power = motion[i].course.power;
      return power.empty() ? NAN : power[frame];
    })));
  }
  return shares;
}

std::vector<int> LayerAnalyses::rows_in_table(const LayerAnalysis& layer,
                                              std::vector<int> units) const {
  for (const LayerAnalysis* earlier = layers.data(); earlier != &layer; ++earlier) {
    for (int& row : units) row += earlier->fields.rows();
  }
  return units;
}

LayerInput filter_layer(Array fields, const std::string& name, ColourSpace colour) {
  Subject subject = rectified_filters(fields, colour_count(colour));
  return {.name = name,
          .title = name,
          .field_kind = "the filters as they were given",
          .fields = std::move(fields),
          .subject = std::move(subject),
          .fields_are_receptive = true,
          .rates_are_independent = true,
          .colour = colour};
}

LayerAnalyses analyze_layers(const std::vector<LayerInput>& layers,
                             const AnalysisSettings& settings, Backend& backend, int threads) {
  const ProfileRange range(backend, "analysis");
  LayerAnalyses analysis;
  std::vector<std::vector<Physiology>> batteries;
  // Each half has stretches for one core, which the other's products fill.
  const bool at_once = std::ranges::all_of(layers, &LayerInput::rates_are_independent);
  parallel_for(2, at_once ? threads : 1, [&](int half) {
    for (const LayerInput& input : layers) {
      if (half == 0) {
        add_layer(analysis.layers, input, settings, backend, threads);
      } else {
        batteries.push_back(run_battery(input.subject));
        if (at_once) random_filters_scorecard(input.subject.size);  // kept for the report
      }
    }
  });
  for (size_t i = 0; i < layers.size(); ++i)
    add_physiology(analysis.layers[i], std::move(batteries[i]), layers[i].subject, settings);
  for (size_t first = 0; first < layers.size(); ++first) {
    for (size_t second = first + 1; second < layers.size(); ++second) {
      analysis.comparisons.push_back(compare(analysis.layers, first, second, settings.resamples));
    }
  }
  return analysis;
}

}  // namespace evs
