#include "host/report/report.h"

#include <fmt/format.h>

#include <ranges>

#include "host/analysis/orientedness.h"
#include "host/analysis/unit_table.h"
#include "host/report/colour_and_motion.h"
#include "host/report/figures.h"
#include "host/report/page.h"
#include "host/report/physiology_figures.h"
#include "host/report/probe_files.h"
#include "host/report/prose.h"
#include "host/report/unit_details.h"

namespace evs {
namespace {

/// Dead units go last.
template <class Key>
std::vector<int> sorted_units(const LayerAnalysis& layer, const Key& key) {
  std::vector<int> order(layer.units.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](int i) {
    return std::pair(layer.units[i].kind == Kind::kDead, key(layer.units[i]));
  });
  return order;
}

/// By skewness, unless the units' own order means something.
std::vector<int> first_order(const LayerAnalysis& layer) {
  if (layer.is_map)
    return std::views::iota(0, layer.fields.rows()) | std::ranges::to<std::vector>();
  return sorted_units(layer, [](const Unit& unit) { return -std::abs(unit.skewness); });
}

class Report {
 public:
  Report(const fs::path& folder, const LayerAnalyses& analysis, const Provenance& provenance)
      : analysis_(analysis),
        provenance_(provenance),
        page_(folder, provenance.data == "synthetic") {}

  void write(const Table& units) {
    add_overview();
    add_colour_section(page_, analysis_);
    add_motion_section(page_, analysis_);
    add_scorecard();
    add_contrast_and_size();
    add_receptive_fields();
    add_information();
    add_pools();
    add_coverage();
    add_orientedness();
    add_probes();
    add_training();
    page_.folded_section("All measurements",
                         "Each is in the run's summary under its layer's name and its own, such as "
                         "v1_round. A dash is undefined.");
    page_.add_table(layers_table(analysis_));
    page_.folded_section("Every unit",
                         "Click a heading to sort, and a row to see the unit. This is units.csv.");
    page_.add_units(units, unit_details(analysis_));
    page_.folded_section("Data and settings");
    page_.add_table(provenance_.origin);
    page_.add_table(provenance_.settings);
    page_.write(provenance_.title, provenance_.caution.empty()
                                       ? finding(analysis_)
                                       : provenance_.caution + " " + finding(analysis_));
  }

 private:
  void add_sheet(const LayerAnalysis& layer, const std::string& name, const Array& tiles,
                 std::vector<int> order, const std::string& caption) {
    const Sheet sheet{.tiles = tiles.select_rows(order),
                      .shading = &tiles == &layer.spectra ? Shading::kMagnitude : Shading::kSigned,
                      .frames = &tiles == &layer.whole() ? layer.shape.frames : 1};
    page_.add_sheet(file_stem(layer.name) + name, sheet, layer.title + ": " + caption,
                    analysis_.rows_in_table(layer, std::move(order)));
  }

  void add_plot(const LayerAnalysis& layer, const std::string& name, const Plot& plot,
                const std::string& caption) {
    page_.add_plot(file_stem(layer.name) + name, plot, caption);
  }

  static std::string fields_are(const LayerAnalysis& layer) {
    return " The fields are " + layer.field_kind + ".";
  }

  void add_overview() {
    const std::vector<std::string> troubles = troubles_of(analysis_);
    for (const std::string& trouble : troubles) page_.add_notice(trouble, /*is_trouble=*/true);
    if (troubles.empty() && provenance_.caution.empty()) {
      page_.add_notice(
          fmt::format("No trouble was found: {}under a quarter of the units are dead, "
                      "and gratings drive most of them.",
                      provenance_.history.rows() > 0 ? "training ended with a finite loss, " : ""),
          /*is_trouble=*/false);
    }
    page_.overview();
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_sheet(
          layer, "", layer.whole(), first_order(layer),
          fmt::format("a tile for each unit{}{}, with grey for zero. Click one for its tuning.{}",
                      layer.is_map ? " at its place on the map" : "",
                      layer.has_motion() ? ", in its strongest frame" : "", fields_are(layer)));
      if (layer.is_map && layer.pools.empty()) {
        add_plot(layer, "-map", orientation_map_plot(layer),
                 "Each bar lies along the stripes of its unit's best grating. The map's opposite "
                 "edges meet.");
      }
    }
    page_.add_plot("scorecard", scorecard_plot(analysis_),
                   "How closely the units' tuning is spread as real cells' is, with 95% intervals. "
                   "The ceiling is the data's similarity to itself. A bar means little unless it "
                   "passes both broken lines.");
    page_.add_table(key_figures(analysis_));
    page_.add_plot("loss", training_plot(provenance_.metrics, provenance_.history, "loss"),
                   "What training lowers, in each epoch.");
  }

  void add_scorecard() {
    page_.folded_section(
        "Tuning beside the macaque's",
        fmt::format(
            "Each unit was shown drifting gratings. Its firing rate is its response above zero. {} "
            "A similarity is 1 for equal histograms, and needs {} units. A layer's score is the "
            "mean of five similarities, each over its ceiling, after Marques, Schrimpf and DiCarlo "
            "(2021). The counts for frequency, suppression and preferred orientation are "
            "second-hand, from the Brain-Score project, whose stimuli and scores differ from "
            "these.",
            provenance_.rates, kFewestScoredUnits));
    for (size_t i = 0; i < macaque_properties().size(); ++i) {
      const MacaqueProperty& property = macaque_properties()[i];
      std::string caption = fmt::format("The macaque's cells are from {}.", property.source);
      if (analysis_.layers.front().size() < property.least_size) {
        caption +=
            fmt::format(" Patches under {} pixels hold too little of a surround to score it.",
                        property.least_size);
      }
      page_.add_plot(std::string("macaque-") + property.name, property_plot(analysis_, i), caption);
    }
    page_.add_table(scorecard_table(analysis_));
  }

  void add_contrast_and_size() {
    const auto histogram = [&](const char* title, const char* label, const Bins& bins,
                               double Physiology::* figure) {
      return histogram_plot(analysis_, title, label, bins,
                            [&](auto& l) { return l.recorded(figure); });
    };
    page_.folded_section("Contrast, masking and size",
                         "These start from each unit's best grating. No published histogram of "
                         "saturation or masking was found, so they are not scored.");
    page_.add_plot("contrast-response", contrast_response_plot(analysis_),
                   "The median over units.");
    page_.add_plot(
        "saturation",
        histogram("Saturation", "response at full over half contrast", {0.5, 3.5, 15},
                  &Physiology::saturation),
        "A linear cell has 2, and a saturated one 1. The outer bins hold all values beyond.");
    page_.add_plot(
        "masking",
        histogram("Cross-orientation masking", "share of the response that the mask removes",
                  {-1, 1, 20}, &Physiology::masking),
        "The mask is a second grating at right angles. One that excites the unit gives a negative "
        "share.");
    page_.add_plot("size-tuning", size_tuning_plot(analysis_),
                   "The median over some units near the middle of the patch.");
  }

  void add_receptive_fields() {
    page_.folded_section(
        "Receptive fields and their shapes",
        "A receptive field is the pattern that drives a unit, found by showing it white noise. It "
        "is "
        "given in the image's own pixels, through any whitening, so it can be compared across "
        "models. The sheets at the top show the model's own weights, which cannot.");
    for (const LayerAnalysis& layer : analysis_.layers)
      add_sheet(layer, "-sta", layer.receptive_fields, first_order(layer),
                "in the order of its first sheet.");
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_plot(layer, "-shapes", shape_plot(layer.title + ": shapes", layer.shapes.points),
               "Each receptive field that a Gabor fits, over the simple cells of Ringach (2002). "
               "Blobs lie near the origin, and longer fields than the axes show are at the edge.");
    }
  }

  void add_information() {
    const Table table = information_table(analysis_);
    if (table.rows.empty() && provenance_.is_noisy) {
      page_.folded_section("Information");
      page_.add_table({{"not measured"},
                       {{"It needs the run's own data, with 20 training and 4 validation patches "
                         "for each pixel and for each unit."}}});
    }
    if (table.rows.empty()) return;
    page_.folded_section(
        "Information",
        "How much a noisy stage tells about the patch. The upper bound always holds: it is the "
        "capacity of the narrowest stage so far. The decoder's figure is what a linear decoder "
        "gets "
        "back from patches that it has not seen. It would be a lower bound for Gaussian patches, "
        "but for natural ones it is only an estimate.");
    page_.add_table(table);
  }

  void add_pools() {
    constexpr int kCells = 20;
    constexpr size_t kMostSubunits = 16;
    const LayerAnalysis& layer = analysis_.layers.back();
    const std::vector<int> cells = layer.live_sample(kCells);
    if (layer.pools.empty() || cells.empty()) return;
    size_t widest = 1;
    for (const int cell : cells) widest = std::max(widest, layer.pools[cell].subunits.size());
    const int columns = static_cast<int>(std::min(widest, kMostSubunits));
    const Array& simple = analysis_.layers[analysis_.layers.size() - 2].fields;
    Sheet sheet{Array({std::ssize(cells) * columns, layer.size(), layer.size()}), Shading::kSigned,
                columns};
    std::vector<int> rows;
    for (const int cell : cells) {
      const std::vector<int>& subunits = layer.pools[cell].subunits;
      for (int i = 0; i < columns; ++i) {
        if (i < std::ssize(subunits))
          std::ranges::copy(simple.row(subunits[i]), sheet.tiles.row(std::ssize(rows)).begin());
        rows.push_back(simple.rows() + cell);
      }
    }
    page_.folded_section(
        "Pooling",
        "The spreads are ranges of the subunits' fitted Gabors. They are a proxy for the breadths "
        "of Lian et al. (2021), and cannot be compared with those or with the cat's.");
    page_.add_sheet(file_stem(layer.name) + "-subunits", sheet,
                    fmt::format("A row for each of {} cells, with up to {} of its subunits. Click "
                                "any cell to see all of its own.",
                                cells.size(), columns),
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

  void add_orientedness() {
    page_.folded_section(
        "Orientedness, the thesis's measure",
        "It is the elongation of a field's spectrum: 1 for a round field, and more for a striped "
        "one. The robust measure allows for noise and for the patch's border. χ² is the distance "
        "between two layers' histograms, from 0 to 1. It says that they differ, not how: a layer "
        "of "
        "noise is far from a healthy one too. Its interval and p-value treat units as "
        "independent.");
    page_.add_plot("orientedness",
                   histogram_plot(analysis_, "The thesis's orientedness", "orientedness",
                                  kOrientednessBins, &LayerAnalysis::orientedness),
                   "Of the fields of all units. The last bin holds all larger values.");
    page_.add_plot("robust-orientedness",
                   histogram_plot(analysis_, "Robust orientedness", "robust orientedness",
                                  kRobustBins, &LayerAnalysis::robust_orientedness),
                   "Of the fields of live units. The last bin holds all larger values.");
    if (!analysis_.comparisons.empty()) page_.add_table(distances_table(analysis_));
    for (const LayerAnalysis& layer : analysis_.layers) {
      const auto order = sorted_units(layer, [](const Unit& unit) { return unit.orientedness; });
      add_sheet(layer, "-by-orientedness", layer.fields, order,
                "by rising orientedness." + fields_are(layer));
      add_sheet(layer, "-spectra-by-orientedness", layer.spectra, order,
                "the amplitude spectra of those fields, with zero frequency in the middle.");
    }
    for (const LayerAnalysis& layer : analysis_.layers)
      add_sheet(layer, "-spectra", layer.spectra, first_order(layer),
                "the spectra in the order of its first sheet.");
  }

  void add_coverage() {
    page_.folded_section(
        "Coverage of space, orientation and frequency",
        "Round units of one sign should tile the patch, and oriented ones the orientations.");
    for (const LayerAnalysis& layer : analysis_.layers) {
      for (const Kind polarity : {Kind::kOn, Kind::kOff}) {
        add_plot(layer, std::string("-coverage-") + name_of(polarity),
                 coverage_plot(layer, polarity),
                 "Contours at half of these units' median peak." + fields_are(layer));
      }
    }
    for (const LayerAnalysis& layer : analysis_.layers) {
      add_plot(layer, "-orientation-frequency", orientation_frequency_plot(layer),
               "From fitted Gabors." + fields_are(layer));
    }
  }

  void add_probes() {
    page_.folded_section("Responses without noise", provenance_.responses);
    page_.add_plot("circular-variance",
                   tuning_plot(analysis_, "Orientation tuning", "circular variance above the blank",
                               {0, 1}, &Tuning::circular_variance),
                   "Of each live unit's excess over its response to a blank screen. 0 is sharply "
                   "tuned, and 1 is untuned.");
    page_.add_plot(
        "f1-f0",
        tuning_plot(analysis_, "Phase tuning", "F1/F0 above the blank", {0, 2}, &Tuning::f1_f0),
        "Of the same excess, at the best grating. Below 1 a cell is complex: it responds at any "
        "phase.");
    page_.add_plot("sparseness",
                   histogram_plot(analysis_, "Sparseness", "lifetime sparseness", {0, 1},
                                  &LayerAnalysis::sparseness),
                   "Of each live unit's responses to validation patches. At 0 it responds to all "
                   "alike, and at 1 to a single one.");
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
    page_.folded_section("Training");
    page_.add_plot(
        "reconstruction", training_plot(provenance_.metrics, provenance_.history, "reconstruction"),
        "The squared error of a decoded patch, as a mean over each epoch, with any noise on.");
    page_.add_plot("prediction",
                   training_plot(provenance_.metrics, provenance_.history, "prediction_error"),
                   "The mean squared error of a pixel in the next frame, with any noise on.");
    for (const LayerAnalysis& layer : analysis_.layers) {
      const auto found = provenance_.snapshots.find(layer.name);
      if (found != provenance_.snapshots.end()) add_snapshots(layer, found->second);
    }
  }

  void add_snapshots(const LayerAnalysis& layer, const std::map<int, Array>& snapshots) {
    const int columns = std::min(12, layer.fields.rows());
    Sheet sheet{
        .tiles = Array(layer.shape.rows(0)), .columns = columns, .frames = layer.shape.frames};
    std::vector<int> epochs;
    for (const auto& [epoch, fields] : snapshots) {
      const Array row = fields.take_rows(0, columns);
      sheet.tiles.values.append_range(row.values);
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
