#include "host/runs/sweep/overview.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/analysis/measurements.h"
#include "host/report/bar_chart.h"
#include "host/report/page.h"
#include "host/runs/results.h"
#include "host/runs/sweep/groups.h"

namespace evs {
namespace {

// A page stays quick to open. The CSV files have every run.
constexpr size_t kMostThumbnails = 1000;
constexpr size_t kMostRows = 5000;

/// The distances first.
std::vector<std::string> headlines(const std::vector<std::string>& names) {
  std::vector<std::string> chosen;
  std::vector<std::string> endings{"chi_squared"};
  for (const LayerMeasurement& row : measurement_table()) {
    if (row.scope == Scope::kHeadline) endings.push_back("_" + row.name);
  }
  for (const std::string& ending : endings) {
    std::ranges::copy_if(names, std::back_inserter(chosen),
                         [&](auto& name) { return name.ends_with(ending); });
  }
  for (const char* name : {"reconstruction", "loss"}) {
    if (std::ranges::count(names, name) > 0) chosen.emplace_back(name);
  }
  return chosen;
}

bool has_dead_layer(const SweepRun& run) {
  return run.stored && std::ranges::any_of(run.stored->measurements, [](const auto& entry) {
           return entry.first.ends_with("_dead") && entry.second > 0.5;
         });
}

/// Version 0.1.0 did not measure surrounds.
bool lacks_surrounds(const SweepRun& run) {
  const auto has = [&](const char* ending) {
    return std::ranges::any_of(run.stored->measurements,
                               [&](auto& entry) { return entry.first.ends_with(ending); });
  };
  return run.stored && has("_round") && !has("_centre_surround");
}

std::string standing(const std::vector<SweepRun>& runs) {
  const auto count = [&](Status status) {
    return std::ranges::count(runs, status, &SweepRun::status);
  };
  std::string text = fmt::format("{} of {} runs finished", count(Status::kFinished), runs.size());
  if (count(Status::kFailed) > 0) text += fmt::format(", and {} failed", count(Status::kFailed));
  text += ".";
  const auto add = [&](int64_t number, const char* one, const char* several, const char* rest) {
    if (number > 0) text += fmt::format(" {} {} {}.", number, number == 1 ? one : several, rest);
  };
  add(count(Status::kDamaged), "is", "are", "damaged");
  add(std::ranges::count_if(runs,
                            [](auto& run) {
                              return run.status() == Status::kFinished &&
                                     !run.stored->caution.empty();
                            }),
      "has", "have", "finished without learning anything");
  add(std::ranges::count_if(runs, has_dead_layer), "has", "have", "a layer that is mostly dead");
  add(std::ranges::count_if(runs, lacks_surrounds), "was", "were",
      "measured before surrounds were; `evs_cuda analyze RUN` adds them");
  return text;
}

std::string finding(const std::vector<SweepRun>& runs) {
  const auto typical = std::ranges::count_if(runs, [](const SweepRun& run) {
    return run.status() == Status::kFinished && run.measured("retina_round") > 0.5 &&
           run.measured("v1_oriented") > 0.5;
  });
  const bool layered =
      std::ranges::any_of(runs, [](auto& run) { return run.measured("v1_oriented") >= 0; });
  if (!layered) return standing(runs);
  return fmt::format("{} In {}, the retina's fields are mostly round and V1's mostly oriented.",
                     standing(runs), typical == 0 ? "none" : std::to_string(typical));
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
    sheets.push_back(
        {.tiles = fields.take_rows(0, std::min(kUnits, fields.rows())), .tile_pixels = 16});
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

}  // namespace

std::string write_sweep_results(const SweepFolder& folder, const std::vector<SweepRun>& runs) {
  if (runs.empty())
    throw InputError(folder.path().string() + " lists no runs: it has no config.json");
  std::vector<Config> configs;
  std::vector<std::string> links;
  for (const SweepRun& run : runs) {
    configs.push_back(run.config);
    if (links.size() < kMostRows) links.push_back(link_to(run));
  }
  const std::vector<std::string> keys = varying_keys(configs);
  std::vector<std::string> unseeded = keys;
  std::erase_if(unseeded, is_seed);
  const std::vector<std::string> names = measurement_names(runs);
  const std::vector<SeedGroup> groups = group_by_seed(runs);
  write_file(folder.path() / "results.csv", to_csv(results_table(runs)));
  write_file(folder.path() / "groups.csv", to_csv(pooled_table(runs)));

  Page page(folder.path(), data_kind(configs.front()) == DataKind::kSynthetic);
  page.section("Across the grid",
               "Bars are means over seeds, and whiskers one standard deviation either way.");
  for (const std::string& name : headlines(names)) {
    const std::vector<Plot> charts = grouped_bars(groups, name);
    for (size_t i = 0; i < charts.size(); ++i) {
      page.add_plot(charts.size() > 1 ? fmt::format("{}-{}", name, i + 1) : name, charts[i], "");
    }
  }
  page.section(
      "Fields",
      fmt::format(
          "The first 25 units of each layer, for up to {} runs. Click a run to open its report.",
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
  page.section("Over seeds",
               "Means and standard deviations. groups.csv has every row and measurement.");
  if (unseeded != keys)
    page.add_table(first_rows(groups_table(groups, unseeded, headlines(names))));
  page.section("Runs",
               "Click a heading to sort. results.csv has every row, setting and measurement.");
  page.add_table(first_rows(runs_table(runs, keys, headlines(names))), links);
  page.section("Shared settings");
  page.add_table(settings_table(configs.front(), keys));
  page.write(keys.empty() ? "A sweep" : fmt::format("A sweep over {}", fmt::join(keys, ", ")),
             finding(runs));
  return standing(runs) + unreadable;
}

}  // namespace evs
