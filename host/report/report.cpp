#include "host/report/report.h"

#include <fmt/format.h>

#include "host/analysis/orientedness.h"
#include "host/analysis/unit_table.h"
#include "host/report/figures.h"
#include "host/report/page.h"
#include "host/report/probe_files.h"
#include "host/report/prose.h"
#include "host/report/unit_details.h"

namespace evs {
namespace {

/// Dead units go last.
template <class Key>
std::vector<int> sorted_units(const LayerAnalysis& layer, const Key& key) {
  std::vector<int> order(layer.units.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int i) {
    return std::pair(layer.units[i].kind == Kind::kDead, key(layer.units[i]));
  });
  return order;
}

std::vector<int> by_skewness(const LayerAnalysis& layer) {
  return sorted_units(layer, [](const Unit& unit) { return -std::abs(unit.skewness); });
}

class Report {
 public:
  Report(const fs::path& folder, const LayerAnalyses& analysis, const Provenance& provenance)
      : analysis_(analysis),
        provenance_(provenance),
        page_(folder, provenance.data == "synthetic") {}

  void write(const Table& units) {
    add_fields();
    add_pools();
    add_sorted_sheets();
    add_orientedness();
    add_coverage();
    add_probes();
    add_training();
    page_.section("Measurements");
    page_.add_table(layers_table(analysis_));
    page_.section("Units",
                  "Click a heading to sort, and a row to see the unit. This is units.csv.");
    page_.add_units(units, unit_details(analysis_));
    page_.section("Data and settings");
    page_.add_table(provenance_.origin);
    page_.add_table(provenance_.settings);
    page_.write(provenance_.title, provenance_.caution.empty()
                                       ? finding(analysis_)
                                       : provenance_.caution + " " + finding(analysis_));
  }

 private:
  void add_sheet(const LayerAnalysis& layer, const std::string& name, const Array& tiles,
                 std::vector<int> order, const std::string& caption) {
    const Sheet sheet{tiles.select_rows(order),
                      &tiles == &layer.spectra ? Shading::kMagnitude : Shading::kSigned};
    for (const LayerAnalysis* earlier = analysis_.layers.data(); earlier != &layer; ++earlier) {
      for (int& row : order) row += earlier->fields.rows();
    }
    page_.add_sheet(file_stem(layer.name) + name, sheet, layer.title + ": " + caption, order);
  }

  void add_plot(const LayerAnalysis& layer, const std::string& name, const Plot& plot,
                const std::string& caption) {
    page_.add_plot(file_stem(layer.name) + name, plot, caption);
  }

  static std::string fields_are(const LayerAnalysis& layer) {
    return " The fields are " + layer.field_kind + ".";
  }

  void add_fields() {
    page_.section(
        "Fields",
        "Each tile is one unit, scaled to its own peak, with zero as mid-grey. Dead units "
        "come last. Click a tile to see its fit, spectrum and tuning.");
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_sheet(layer, "", layer.fields, by_skewness(layer),
                "by falling size of skewness." + fields_are(layer));
    }
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_sheet(layer, "-spectra", layer.spectra, by_skewness(layer),
                "the amplitude spectra of those fields, with zero frequency in the middle.");
    }
  }

  void add_pools() {
    constexpr int kCells = 20;
    constexpr int kSubunits = 16;
    const LayerAnalysis& layer = analysis_.layers.back();
    const std::vector<int> cells = layer.live_sample(kCells);
    if (layer.pools.empty() || cells.empty()) return;
    const Array& simple = analysis_.layers[analysis_.layers.size() - 2].fields;
    Sheet sheet{Array({std::ssize(cells) * kSubunits, layer.size(), layer.size()}),
                Shading::kSigned, kSubunits};
    std::vector<int> rows;
    for (const int cell : cells) {
      const std::vector<int>& subunits = layer.pools[cell].subunits;
      for (size_t i = 0; i < kSubunits; ++i) {
        if (i < subunits.size())
          std::ranges::copy(simple.row(subunits[i]), sheet.tiles.row(std::ssize(rows)).begin());
        rows.push_back(simple.rows() + cell);
      }
    }
    page_.section(
        "Pooling",
        "The spreads are ranges of the subunits' fitted Gabors. They are a proxy for the breadths "
        "of Lian et al. (2021), and cannot be compared with those or with the cat's.");
    page_.add_sheet(file_stem(layer.name) + "-subunits", sheet,
                    fmt::format("A row for each of {} cells, with up to {} of its subunits. Click "
                                "any cell to see all of its own.",
                                cells.size(), kSubunits),
                    rows);
    const auto add_spread = [&](const std::string& name, const char* unit, double most,
                                double Pool::* spread) {
      const auto of = [&](const LayerAnalysis& l) {
        return l.pools.empty() ? Values{} : l.of_live([&](size_t i) { return l.pools[i].*spread; });
      };
      page_.add_plot(name + "-spread",
                     histogram_plot(analysis_, "Spread in " + name, unit, {0, most, 18}, of),
                     "Of each cell's oriented subunits.");
    };
    add_spread("phase", "degrees", 360, &Pool::phase_spread);
    add_spread("orientation", "degrees", 180, &Pool::orientation_spread);
    add_spread("frequency", "octaves", 3, &Pool::frequency_spread);
  }

  void add_sorted_sheets() {
    page_.section("By orientedness");
    for (const LayerAnalysis& layer : analysis_.layers) {
      const auto order = sorted_units(layer, [](const Unit& unit) { return unit.orientedness; });
      add_sheet(layer, "-by-orientedness", layer.fields, order,
                "by rising orientedness." + fields_are(layer));
      add_sheet(layer, "-spectra-by-orientedness", layer.spectra, order,
                "the amplitude spectra of those fields.");
    }
  }

  void add_orientedness() {
    page_.section("Orientedness",
                  "A distance says that two layers differ, not how: a layer of noise or of dead "
                  "units is far from a healthy one too. Read it with the medians and the shares "
                  "under Measurements. Its interval and p-value treat units as independent.");
    page_.add_plot("orientedness",
                   histogram_plot(analysis_, "The thesis's orientedness", "orientedness",
                                  kOrientednessBins, &LayerAnalysis::orientedness),
                   "Of the fields of all units. The last bin holds all larger values.");
    page_.add_plot("robust-orientedness",
                   histogram_plot(analysis_, "Robust orientedness", "robust orientedness",
                                  kRobustBins, &LayerAnalysis::robust_orientedness),
                   "Of the fields of live units. The last bin holds all larger values.");
    if (!analysis_.comparisons.empty()) page_.add_table(distances_table(analysis_));
  }

  void add_coverage() {
    page_.section("Coverage of space");
    for (const LayerAnalysis& layer : analysis_.layers) {
      for (const Kind polarity : {Kind::kOn, Kind::kOff}) {
        add_plot(layer, std::string("-coverage-") + name_of(polarity),
                 coverage_plot(layer, polarity),
                 "Contours at half of these units' median peak." + fields_are(layer));
      }
    }
    page_.section("Coverage of orientation, frequency and shape");
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_plot(layer, "-orientation-frequency", orientation_frequency_plot(layer),
               "From fitted Gabors." + fields_are(layer));
      add_plot(layer, "-shapes", shape_plot(layer.title + ": shapes", oriented_shapes(layer)),
               "From fitted Gabors, over the simple cells of Ringach (2002)." + fields_are(layer));
    }
  }

  void add_probes() {
    page_.section("Probes", provenance_.responses);
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_sheet(layer, "-sta", layer.averages, by_skewness(layer),
                "spike-triggered averages of white noise, in the order of the first sheet.");
    }
    page_.add_plot("circular-variance",
                   tuning_plot(analysis_, "Orientation tuning", "circular variance", {0, 1},
                               &Tuning::circular_variance),
                   "At each live unit's best frequency. 0 is sharply tuned, and 1 is untuned.");
    page_.add_plot("f1-f0", modulation_plot(analysis_),
                   "At each live unit's best grating, over the cells of Ringach, Shapley and "
                   "Hawken (2002). Below 1 a cell is complex.");
    page_.add_plot("sparseness",
                   histogram_plot(analysis_, "Sparseness", "lifetime sparseness", {0, 1},
                                  &LayerAnalysis::sparseness),
                   "Of each live unit's responses to validation patches.");
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_plot(layer, "-activations", activation_plot(layer),
               "The unit of median sparseness of each kind. Click any unit to see its own.");
    }
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_plot(
          layer, "-iso-response", iso_response_plot(layer),
          "At half of the range of responses. A linear cell's is straight; one that bends away "
          "from the origin is more selective." +
              fields_are(layer));
    }
  }

  void add_training() {
    page_.section("Training");
    for (const char* metric : {"loss", "reconstruction"}) {
      page_.add_plot(metric, training_plot(provenance_.metrics, provenance_.history, metric),
                     "The mean over each epoch, with noise on.");
    }
    for (const LayerAnalysis& layer : analysis_.layers) {
      const auto found = provenance_.snapshots.find(layer.name);
      if (found != provenance_.snapshots.end()) add_snapshots(layer, found->second);
    }
  }

  void add_snapshots(const LayerAnalysis& layer, const std::map<int, Array>& snapshots) {
    const int columns = std::min(12, layer.fields.rows());
    Sheet sheet{Array({0, layer.size(), layer.size()}), Shading::kSigned, columns};
    std::vector<int> epochs;
    for (const auto& [epoch, fields] : snapshots) {
      const Array row = fields.take_rows(0, columns);
      sheet.tiles.values.insert(sheet.tiles.values.end(), row.values.begin(), row.values.end());
      sheet.tiles.shape[0] += columns;
      epochs.push_back(epoch);
    }
    page_.add_sheet(file_stem(layer.name) + "-snapshots", sheet,
                    fmt::format("{}: the first {} units. From the top, the rows are epochs {}.{}",
                                layer.title, columns, fmt::join(epochs, ", "), fields_are(layer)));
  }

  const LayerAnalyses& analysis_;
  const Provenance& provenance_;
  Page page_;
};

}  // namespace

void write_report(const fs::path& folder, const LayerAnalyses& analysis,
                  const Provenance& provenance) {
  const Table units = units_table(analysis, provenance.data);
  write_file(folder / "units.csv", to_csv(units));
  for (const LayerAnalysis& layer : analysis.layers) write_probe_files(folder / "probes", layer);
  Report(folder, analysis, provenance).write(units);
}

}  // namespace evs
