#include "host/report/comparison.h"

#include <fmt/format.h>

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
  table.columns.insert(table.columns.end(), names.begin(), names.end());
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

Plot bars(const std::vector<ComparedLayer>& all, const std::string& title,
          const std::vector<std::string>& names) {
  Plot plot{title, {"run and layer"}, {names.size() == 1 ? names[0] : title, 0}};
  for (const std::string& name : names)
    plot.series.push_back({names.size() == 1 ? "" : name, Mark::kBars, {{}}});
  for (const ComparedLayer& c : all) {
    for (size_t i = 0; i < names.size(); ++i) {
      const double value = measurement(c.layer.figures, names[i]);
      if (std::isfinite(value))
        plot.series[i].paths[0].push_back({static_cast<double>(plot.x.categories.size()), value});
      if (value < 0) plot.y.low = NAN;
    }
    plot.x.categories.push_back(name_of(c));
  }
  return plot;
}

void add_measures(Page& page, const std::vector<ComparedLayer>& all) {
  page.section("Measures",
               "Rows with different patch_set numbers learned from different patches, and were "
               "probed at those "
               "patches' level and contrast. Between them, only the kinds and shapes of the fields "
               "compare directly.");
  page.add_table(table_of(
      all, {"round", "centre_surround", "oriented", "dead", "n_x", "n_y", "macaque_distance",
            "sparseness", "relative_error", "curvature_neighbours", "smallest_change"}));
  page.add_plot("kinds", bars(all, "Share of units", {"round", "oriented", "other", "dead"}),
                "A filter has more stripes than an atom or a decoder's column of the same cell: "
                "see what each sheet shows.");
  page.add_plot("sparseness", bars(all, "Sparseness", {"sparseness"}),
                "A rectified code scores higher than a signed one with the same responses.");
  page.add_plot("error", bars(all, "Reconstruction error", {"relative_error"}),
                "With noise off, as a share of the patches' variance, for models that have a "
                "decoder. Whitened patches "
                "are much harder to reconstruct, and a wider code has it easier.");
  page.add_plot("curvature",
                bars(all, "Iso-response curvature", {"curvature_neighbours", "curvature_random"}),
                "0 for any linear-nonlinear unit. It depends on the stimuli's contrast.");
  page.add_plot("smallest-change",
                bars(all, "Resistance to adversarial inputs", {"smallest_change"}),
                "The smallest change of a patch that was found to move a unit by one standard "
                "deviation of its own "
                "responses, relative to a typical patch's length. Larger resists better. It is an "
                "upper bound.");
}

}  // namespace

LayerDigest digest_of(const LayerAnalysis& layer, double relative_error, double smallest_change) {
  Measurements figures = layer_measurements(layer);
  figures.insert(figures.end(),
                 {{"relative_error", relative_error}, {"smallest_change", smallest_change}});
  return {layer.name,
          layer.field_kind,
          layer.fields.rows(),
          figures,
          layer.fields.select_rows(layer.live_sample(100)),
          oriented_shapes(layer)};
}

Table comparison_table(const std::vector<ComparedLayer>& all) {
  std::vector<std::string> names;
  for (const ComparedLayer& c : all) {
    for (const auto& [name, value] : c.layer.figures) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return table_of(all, names);
}

void write_comparison(const fs::path& folder, const std::vector<ComparedLayer>& all) {
  write_file(folder / "comparison.csv", to_csv(comparison_table(all)));

  Page page(folder, std::ranges::all_of(all, &ComparedLayer::synthetic));
  const auto label = [](const ComparedLayer& c) {
    return name_of(c) + (c.synthetic ? " (synthetic data)" : "");
  };
  page.section("Fields", "Up to 100 live units of each layer.");
  for (size_t i = 0; i < all.size(); ++i) {
    const LayerDigest& layer = all[i].layer;
    if (layer.fields.rows() == 0) continue;
    page.add_sheet(fmt::format("fields-{}", i + 1), {layer.fields},
                   fmt::format("{}. The fields are {}.", label(all[i]), layer.field_kind));
  }
  add_measures(page, all);
  page.section(
      "Shapes",
      "Fitted Gabors of the oriented units, over the macaque's simple cells (Ringach 2002).");
  for (size_t i = 0; i < all.size(); ++i) {
    page.add_plot(fmt::format("shapes-{}", i + 1), shape_plot(label(all[i]), all[i].layer.shapes),
                  "The fields are " + all[i].layer.field_kind + ".");
  }
  const auto oriented = [](const ComparedLayer& c) {
    return measurement(c.layer.figures, "oriented");
  };
  const ComparedLayer& most = *std::ranges::max_element(all, {}, oriented);
  std::string doubts;
  for (const ComparedLayer& c : all) doubts += c.doubt.empty() ? "" : c.doubt + " ";
  page.write(
      "Runs side by side",
      doubts + fmt::format("Of {} layers, {} has the largest share of oriented fields ({:.0f}%).",
                           all.size(), name_of(most), 100 * oriented(most)));
}

}  // namespace evs
