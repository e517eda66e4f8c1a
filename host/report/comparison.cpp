#include "host/report/comparison.h"

#include <fmt/format.h>

#include <set>

#include "host/analysis/measurements.h"
#include "host/report/figures.h"
#include "host/report/page.h"

namespace evs {
namespace {

std::string name_of(const ComparedLayer& c) {
  return c.run + ": " + c.layer.name + (c.learned ? "" : " (not learned)");
}

/// Runs on the very same patches share a number.
Table table_of(const std::vector<ComparedLayer>& all, const std::vector<std::string>& names) {
  Table table{{"run", "model", "layer", "units", "patch_set"}, {}};
  table.columns.append_range(names);
  table.columns.emplace_back("patches");
  std::map<std::string, double> sets;
  for (const ComparedLayer& c : all) {
    const double set = sets.try_emplace(c.data_hash, sets.size() + 1).first->second;
    auto& row = table.rows.emplace_back(
        std::vector<Cell>{c.run, c.model, c.layer.name, 1.0 * c.layer.units, set});
    for (const std::string& name : names) row.emplace_back(measurement(c.layer.figures, name));
    row.emplace_back(c.patches);
  }
  return table;
}

Values column_of(const std::vector<ComparedLayer>& all, const std::string& name) {
  Values values;
  for (const ComparedLayer& c : all) values.push_back(measurement(c.layer.figures, name));
  return values;
}

/// Each of `series` is a label and the name of a figure. One with an interval gets whiskers.
Plot bars(const std::vector<ComparedLayer>& all, const std::string& title, const std::string& axis,
          const std::vector<std::pair<std::string, std::string>>& series) {
  Plot plot{title, {}, {axis, 0}};
  for (const ComparedLayer& c : all) plot.x.categories.push_back(name_of(c));
  for (const auto& [label, name] : series) {
    add_bars(plot, label, column_of(all, name));
    const Values low = column_of(all, name + "_low");
    const Values high = column_of(all, name + "_high");
    Series& whiskers = plot.series.emplace_back(Series{"", Mark::kRanges});
    for (size_t i = 0; i < all.size(); ++i) {
      const auto x = static_cast<double>(i);
      if (low[i] <= high[i]) whiskers.paths.push_back({{x, low[i]}, {x, high[i]}});
    }
  }
  return plot;
}

Plot score_plot(const std::vector<ComparedLayer>& all) {
  Plot plot = bars(all, "Similarity to macaque V1", "score", {{"", "score"}});
  if (!has_data(plot)) return plot;
  plot.y.high = 1.05;
  Series flat{"flat histograms", Mark::kLevels, {{}}};
  Series random{"random filters", Mark::kLevels, {{}}};
  for (double x = 0; const ComparedLayer& c : all) {
    flat.paths[0].push_back({x, flat_score()});
    const double control =
        c.layer.fields.rows() == 0
            ? NAN
            : random_filters_scorecard(static_cast<int>(c.layer.fields.shape[1])).score.value;
    if (!std::isnan(control)) random.paths[0].push_back({x, control});
    ++x;
  }
  plot.series.insert(plot.series.end(), {flat, random});
  return plot;
}

/// A sentence for a caption, or nothing.
std::string whose_contrast_is_nominal(const std::vector<ComparedLayer>& all) {
  std::set<std::string> runs;
  for (const ComparedLayer& c : all) {
    if (measurement(c.layer.figures, "nominal_contrast") == 1) runs.insert(c.run);
  }
  return runs.empty() ? "" : fmt::format(" Contrast is nominal for {}.", fmt::join(runs, ", "));
}

/// Runs that lie in one folder are named without it.
std::vector<ComparedLayer> with_short_names(std::vector<ComparedLayer> all) {
  std::string shared = all.front().run;
  for (const ComparedLayer& c : all) {
    const auto same = std::ranges::mismatch(shared, c.run).in1 - shared.begin();
    shared.resize(std::min<size_t>(same, c.run.find_last_not_of('/')));
  }
  for (ComparedLayer& c : all) c.run.erase(0, shared.rfind('/') + 1);
  return all;
}

void add_like_with_like(Page& page, const std::vector<ComparedLayer>& all) {
  const std::string nominal = whose_contrast_is_nominal(all);
  page.section(
      "Like with like",
      "Every figure here comes from responses to noise and gratings, in the image's own pixels "
      "and through any whitening. Filters from a file are taken as they are. A dash is undefined. "
      "Where nominal_contrast is 1, the model does not see light, and full contrast stands for "
      "three standard deviations of its patches.");
  page.add_table(table_of(
      all, {"score", "rf_round", "rf_oriented", "rf_n_x", "rf_n_y", "macaque_distance",
            "raw_circular_variance", "raw_f1_f0", "saturation", "masking", "nominal_contrast"}));
  page.add_plot(
      "score", score_plot(all),
      "The mean similarity to real cells in five kinds of tuning, with 95% intervals, after "
      "Marques, Schrimpf and DiCarlo (2021). Each run's own report credits the experiments.");
  page.add_plot("receptive-kinds",
                bars(all, "Kinds of receptive field", "share of units",
                     {{"round", "rf_round"}, {"oriented", "rf_oriented"}}),
                "Round fields are compact spots, and oriented ones are striped and localised.");
  page.add_plot(
      "saturation",
      bars(all, "Saturation", "response at full over half contrast", {{"", "saturation"}}),
      "The median unit. A linear cell has 2, and a saturated one 1." + nominal);
  page.add_plot(
      "masking",
      bars(all, "Cross-orientation masking", "share of the response removed", {{"", "masking"}}),
      "The median unit's loss when a second grating is added at right angles." + nominal);
}

void add_own_measures(Page& page, const std::vector<ComparedLayer>& all) {
  page.section("Each model on its own terms",
               "These depend on which weights stand for a model's fields, and on its patches. Rows "
               "with the same patch_set learned from the very same ones.");
  page.add_table(table_of(all, {"round", "centre_surround", "oriented", "dead", "sparseness",
                                "relative_error", "curvature_neighbours", "smallest_change"}));
  page.add_plot(
      "kinds",
      bars(all, "Kinds of the model's own fields", "share of units",
           {{"round", "round"}, {"oriented", "oriented"}, {"other", "other"}, {"dead", "dead"}}),
      "A filter has more stripes than an atom or a decoder's column of the same cell, so "
      "these do not compare across models.");
  page.add_plot("sparseness", bars(all, "Sparseness", "lifetime sparseness", {{"", "sparseness"}}),
                "A rectified code scores higher than a signed one with the same responses.");
  page.add_plot(
      "error", bars(all, "Reconstruction error", "share of the variance", {{"", "relative_error"}}),
      "With noise off, as a share of the patches' variance, for models that have a "
      "decoder. Whitened patches "
      "are much harder to reconstruct, and a wider code has it easier.");
  page.add_plot("curvature",
                bars(all, "Iso-response curvature", "curvature",
                     {{"towards similar fields", "curvature_neighbours"},
                      {"in random planes", "curvature_random"}}),
                "0 for any linear-nonlinear unit. It depends on the stimuli's contrast.");
  page.add_plot(
      "smallest-change",
      bars(all, "Resistance to adversarial inputs", "smallest change", {{"", "smallest_change"}}),
      "The smallest change of a patch that was found to move a unit by one standard "
      "deviation of its own "
      "responses, relative to a typical patch's length. Larger resists better. It is an "
      "upper bound.");
}

/// A clause that leads on to another, or nothing if no layer has a score.
std::string best_score(const std::vector<ComparedLayer>& all) {
  const auto score = [](const ComparedLayer& c) {
    return std::fmax(measurement(c.layer.figures, "score"), 0);
  };
  const ComparedLayer& best = *std::ranges::max_element(all, {}, score);
  if (score(best) == 0) return "";
  return fmt::format(
      "{} is tuned most like macaque V1 ({:.2f}, where flat histograms score {:.2f}), and ",
      name_of(best), score(best), flat_score());
}

}  // namespace

LayerDigest digest_of(const LayerAnalysis& layer, double relative_error, double smallest_change) {
  Measurements figures = layer_measurements(layer);
  figures.insert(figures.end(),
                 {{"relative_error", relative_error}, {"smallest_change", smallest_change}});
  const std::vector<int> shown = layer.live_sample(100);
  return {
      layer.name,
      layer.field_kind,
      layer.fields.rows(),
      figures,
      layer.fields.select_rows(shown),
      layer.shapes.points,
      layer.receptive_fields == layer.fields ? Array() : layer.receptive_fields.select_rows(shown)};
}

Table comparison_table(const std::vector<ComparedLayer>& all) {
  std::vector<std::string> names;
  for (const ComparedLayer& c : all) {
    for (const auto& [name, value] : c.layer.figures) {
      if (!std::ranges::contains(names, name)) names.push_back(name);
    }
  }
  return table_of(all, names);
}

void write_comparison(const fs::path& folder, const std::vector<ComparedLayer>& layers) {
  write_file(folder / "comparison.csv", to_csv(comparison_table(layers)));
  const std::vector<ComparedLayer> all = with_short_names(layers);

  Page page(folder, std::ranges::all_of(all, &ComparedLayer::synthetic));
  const auto label = [](const ComparedLayer& c) {
    return name_of(c) + (c.synthetic ? " (synthetic data)" : "");
  };
  add_like_with_like(page, all);
  page.section("Shapes of the receptive fields",
               "Each that a Gabor fits, over the macaque's simple cells (Ringach 2002). Blobs lie "
               "near the origin. All panels have the same axes.");
  for (size_t i = 0; i < all.size(); ++i)
    page.add_plot(fmt::format("shapes-{}", i + 1), shape_plot(label(all[i]), all[i].layer.shapes),
                  "");
  page.section("Fields",
               "Up to 100 live units of each layer. The model's own fields come first, and then "
               "what the same units respond to.");
  for (size_t i = 0; i < all.size(); ++i) {
    const LayerDigest& layer = all[i].layer;
    if (layer.fields.rows() == 0) continue;
    page.add_sheet(fmt::format("fields-{}", i + 1), {layer.fields},
                   fmt::format("{}. The fields are {}.", label(all[i]), layer.field_kind));
    if (layer.receptive_fields.rows() == 0) continue;
    page.add_sheet(fmt::format("receptive-fields-{}", i + 1), {layer.receptive_fields},
                   label(all[i]) + ". The receptive fields.");
  }
  add_own_measures(page, all);
  const auto oriented = [](const ComparedLayer& c) {
    return measurement(c.layer.figures, "rf_oriented");
  };
  const ComparedLayer& most = *std::ranges::max_element(all, {}, oriented);
  std::string doubts;
  for (const ComparedLayer& c : all) doubts += c.doubt.empty() ? "" : c.doubt + " ";
  page.write(
      "Runs side by side",
      fmt::format(
          "{}Of {} layers, {}{} has the largest share of oriented receptive fields ({:.0f}%).",
          doubts, all.size(), best_score(all), name_of(most), 100 * oriented(most)));
}

}  // namespace evs
