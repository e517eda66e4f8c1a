#include "host/runs/sweep/overview.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/analysis/measurements.h"
#include "host/report/sweep_figures.h"
#include "host/runs/results.h"
#include "host/runs/sweep/groups.h"

namespace evs {
namespace {

// A page stays quick to open. The CSV files have every run.
constexpr size_t kMostThumbnails = 1000;
constexpr size_t kMostRows = 5000;

/// The shares and scores of each layer, then the distances and the loss.
std::vector<std::string> headlines(const std::vector<std::string>& names,
                                   const SweepResultSet& results) {
  std::vector<std::string> chosen;
  for (const std::string& name : names) {
    const MeasurementLabel words = results.label(name);
    if (!words.layer.empty() && measurement_named(words.name).scope == Scope::kHeadline)
      chosen.push_back(name);
  }
  for (const char* name : {"chi_squared", "robust_chi_squared", "reconstruction", "loss"}) {
    if (std::ranges::contains(names, name)) chosen.emplace_back(name);
  }
  return chosen;
}

bool has_dead_layer(const SweepRun& run) {
  return run.stored && std::ranges::any_of(run.stored->measurements, [](const auto& entry) {
           return entry.first.ends_with("_dead") && entry.second > 0.5;
         });
}

/// Version 0.1.0 had neither the battery nor surrounds, and other shapes.
bool lacks_battery(const SweepRun& run) {
  const auto has = [&](const char* ending) {
    return std::ranges::any_of(run.stored->measurements,
                               [&](auto& entry) { return entry.first.ends_with(ending); });
  };
  return run.stored && has("_round") && !has("_score");
}

std::string standing(const std::vector<SweepRun>& runs) {
  const auto failed = std::ranges::count(runs, Status::kFailed, &SweepRun::status);
  return fmt::format("{} of {} runs finished{}.",
                     std::ranges::count(runs, Status::kFinished, &SweepRun::status), runs.size(),
                     failed > 0 ? fmt::format(", and {} failed", failed) : "");
}

std::vector<std::string> troubles_in(const std::vector<SweepRun>& runs) {
  std::vector<std::string> troubles;
  const auto add = [&](const auto& holds, const char* one, const char* several, const char* rest) {
    if (const auto count = std::ranges::count_if(runs, holds); count > 0)
      troubles.push_back(fmt::format("{} {} {}.", count, count == 1 ? one : several, rest));
  };
  add([](auto& run) { return run.status() == Status::kDamaged; }, "is", "are", "damaged");
  add([](auto& run) { return run.status() == Status::kFinished && !run.stored->caution.empty(); },
      "has", "have", "finished without learning anything");
  add(has_dead_layer, "has", "have", "a layer that is mostly dead");
  add(lacks_battery, "was", "were",
      "measured by an earlier version, with no score and no surrounds; `evs_cuda analyze RUN` "
      "measures a run anew");
  return troubles;
}

std::string what_varies(std::vector<std::string> keys) {
  constexpr size_t kMostNamed = 4;
  if (keys.empty()) return "No setting varies.";
  if (std::ranges::all_of(keys, is_seed)) return "Only the seed varies.";
  std::erase_if(keys, is_seed);
  std::ranges::transform(keys, keys.begin(), setting_label);
  if (const size_t count = keys.size(); count > kMostNamed) {
    keys.resize(kMostNamed - 1);
    keys.push_back(fmt::format("{} more settings", count - keys.size()));
  }
  const std::string last = keys.back();
  keys.pop_back();
  return fmt::format("They differ in {}{}{}.", fmt::join(keys, ", "), keys.empty() ? "" : " and ",
                     last);
}

SweepResultSet finished_among(const std::vector<SweepRun>& runs) {
  std::vector<Config> configs;
  std::vector<const Measurements*> measured;
  for (const SweepRun& run : runs) {
    if (!run.stored || run.status() != Status::kFinished) continue;
    configs.push_back(run.config);
    measured.push_back(&run.stored->measurements);
  }
  return {configs, std::move(measured)};
}

std::string link_to(const SweepRun& run) {
  return run.stored && run.stored->result_epochs > 0 ? "runs/" + run.name + "/report.html" : "";
}

void add_thumbnail(Page& page, const RunFolder& folder, const SweepRun& run,
                   const std::vector<std::string>& keys) {
  constexpr int kUnits = 25;
  std::vector<Sheet> sheets;
  for (const LayerInfo& layer : layers_of(run.config)) {
    if (!folder.has_fields(layer.fields) || !input_shape(run.config).is_image()) continue;
    const Array fields = folder.read_fields(layer.fields);
    sheets.push_back({.tiles = fields.take_rows(0, std::min(kUnits, fields.rows())),
                      .tile_pixels = 16,
                      .frames = input_shape(run.config).frames});
  }
  // The name shows the usual settings, and a few that vary are worth repeating.
  std::string caption = run.name;
  for (const std::string& key : keys) {
    if (!run.config.has(key) || (keys.size() > 3 && !is_seed(key))) continue;
    caption += fmt::format(", {} {}", key, to_text(run.config.get(key)));
  }
  page.add_thumbnail(sheets, caption, link_to(run));
}

Table first_rows(Table table) {
  table.rows.resize(std::min(table.rows.size(), kMostRows));
  return table;
}

/// Returns a sentence on any fields that cannot be read.
std::string add_thumbnails(Page& page, const SweepFolder& folder, const std::vector<SweepRun>& runs,
                           const std::vector<std::string>& keys) {
  page.section("Fields", fmt::format("The first 25 units of each layer, for up to {} runs. Click a "
                                     "run to open its report.",
                                     kMostThumbnails));
  std::string unreadable;
  for (size_t i = 0, shown = 0; i < runs.size() && shown < kMostThumbnails; ++i) {
    if (runs[i].status() != Status::kFinished) continue;
    try {
      add_thumbnail(page, folder.run(runs[i].name), runs[i], keys);
      ++shown;
    } catch (const InputError& error) {
      unreadable = fmt::format(" {}; `sweep --resume` rebuilds it.", error.what());
    }
  }
  return unreadable;
}

void add_tables(Page& page, const std::vector<SweepRun>& runs, const std::vector<std::string>& keys,
                const std::vector<std::string>& shown) {
  std::vector<std::string> unseeded = keys;
  std::erase_if(unseeded, is_seed);
  page.section("Over seeds",
               "Means and standard deviations. groups.csv has every row and measurement.");
  if (unseeded != keys)
    page.add_table(first_rows(groups_table(group_by_seed(runs), unseeded, shown)));
  std::vector<std::string> links(std::min(runs.size(), kMostRows));
  std::transform(runs.begin(), runs.begin() + std::ssize(links), links.begin(), link_to);
  page.section("Runs",
               "Click a heading to sort. results.csv has every row, setting and "
               "measurement, and long.csv has a row for each figure.");
  page.add_table(first_rows(runs_table(runs, keys, shown)), links);
  page.folded_section("Shared settings");
  page.add_table(settings_table(runs.front().config, keys));
}

}  // namespace

void require_measurements(const std::vector<std::string>& names, const std::vector<Config>& grid) {
  if (names.empty()) return;
  std::set<std::string> known;
  std::set<std::tuple<const Schema*, int, int>> seen;
  for (const Config& config : grid) {
    const InputShape shape = input_shape(config);
    if (!seen.emplace(&config.schema(), shape.frames, shape.colours).second) continue;
    std::vector<std::string> layers;
    bool pools = false;
    for (const LayerInfo& layer : layers_of(config)) {
      if (!layer.fields.empty()) layers.push_back(layer.name);
      pools = pools || !layer.pooling.empty();
    }
    for (const auto& more : {metrics_of(config), all_measurement_names(layers, shape, pools)})
      known.insert(more.begin(), more.end());
  }
  for (const std::string& name : names) {
    if (known.contains(name)) continue;
    std::vector<std::string> alike;
    std::ranges::copy_if(known, std::back_inserter(alike),
                         [&](auto& k) { return k.ends_with("_" + name); });
    throw InputError(fmt::format(
        "--plot: these runs have no measurement \"{}\"; {}", name,
        alike.empty()
            ? fmt::format("the names are those of results.csv, such as loss or {}_oriented",
                          main_layer(grid.front()))
            : fmt::format("did you mean {}?", fmt::join(alike, " or "))));
  }
}

std::string write_sweep_results(const SweepFolder& folder, const std::vector<SweepRun>& runs,
                                const OverviewOptions& options) {
  if (runs.empty())
    throw InputError(folder.path().string() + " lists no runs: it has no config.json");
  write_file(folder.path() / "results.csv", to_csv(results_table(runs)));
  write_file(folder.path() / "groups.csv", to_csv(pooled_table(runs)));
  write_file(folder.path() / "long.csv", to_csv(long_table(runs)));

  const std::vector<std::string> keys = varying_keys(configs_of(runs));
  const std::vector<std::string> names = measurement_names(runs);
  const SweepResultSet results = finished_among(runs);
  const std::vector<std::string> usual = headlines(names, results);
  const bool asked = !options.plots.empty();
  const std::vector<std::string>& shown = asked ? options.plots : usual;
  auto [changed, change] = results.largest_change(usual);

  Page page(folder.path(), data_kind(runs.front().config) == DataKind::kSynthetic);
  if (!results.settings().empty()) {
    if (change.empty() && !is_seed(results.settings().front().key))
      change = "No share of units, score or loss changed clearly.";
    if (changed.empty()) changed = "loss";
    page.overview();
    page.add_chooser(chooser_data(results, runs.size() > kMostThumbnails ? shown : names,
                                  asked ? shown.front() : changed));
  }
  const char* legend =
      "Each dot is a run, and lines show the means, of n runs each. A plot has the "
      "settings that move its measurement most, and pools any others.";
  asked ? page.section("Figures", legend) : page.folded_section("Figures", legend);
  for (const std::string& name : shown) add_sweep_plots(page, results, name, asked);
  const std::string unreadable = add_thumbnails(page, folder, runs, keys);
  add_tables(page, runs, keys, shown);

  std::string said = standing(runs);
  for (const std::string& trouble : troubles_in(runs)) {
    page.add_notice("Of these runs, " + trouble, /*is_trouble=*/true);
    said += " " + trouble;
  }
  for (const std::string& name : options.plots) {
    if (std::ranges::any_of(results.values(name), [](double v) { return std::isfinite(v); }))
      continue;
    const std::string lack = fmt::format("No finished run has a {} to plot.", name);
    page.add_notice(lack, /*is_trouble=*/false);
    said += " " + lack;
  }
  if (options.running) {
    page.add_notice("The sweep was still running when this page was written. It reloads by itself.",
                    /*is_trouble=*/false);
    page.keep_fresh();
  }
  page.write(keys.empty() ? "A sweep" : fmt::format("A sweep over {}", fmt::join(keys, ", ")),
             fmt::format("{} {} {}", standing(runs), what_varies(keys), change));
  return said + unreadable;
}

}  // namespace evs
