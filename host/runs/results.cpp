#include "host/runs/results.h"

#include <fmt/format.h>

#include "host/analysis/measurements.h"
#include "host/analysis/unit_table.h"
#include "host/base/stopwatch.h"
#include "host/config/schema.h"
#include "host/fit/stage_information.h"
#include "host/fit/verdict.h"
#include "host/report/channels.h"
#include "host/report/prose.h"
#include "host/report/report.h"
#include "host/runs/resume.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

Table origin_table(const Summary& summary) {
  const DataOrigin& data = summary.data;
  Table table{{"origin", ""}, {{"learned from", describe(data)}}};
  constexpr size_t kMostPaths = 20;
  for (size_t i = 0; i < std::min(data.paths.size(), kMostPaths); ++i) {
    table.rows.push_back({"path", data.paths[i]});
  }
  if (data.paths.size() > kMostPaths) table.rows.push_back({"more paths", "see summary.json"});
  for (const std::string& line : data.account) table.rows.push_back({"files", line});
  if (data.kind == DataKind::kImages && data.account.empty())
    table.rows.push_back({"images taken as sRGB", std::to_string(data.srgb_images)});
  for (const std::string& note : data.notes) table.rows.push_back({"note", note});
  if (data.contrast > 0)
    table.rows.push_back({"contrast of the patches", fmt::format("{:.3g}", data.contrast)});
  table.rows.push_back({"hash of the patches", data.hash});
  if (const auto& init = summary.init) {
    table.rows.push_back(
        {"started from", fmt::format("the weights of {}, after its {} epochs on {}", init->run,
                                     init->epochs, init->data)});
  }
  for (const std::string& device : summary.devices) table.rows.push_back({"trained on", device});
  for (const std::string& name : summary.precisions) table.rows.push_back({"trained in", name});
  return table;
}

std::string caution_of(const Summary& summary) {
  return summary.caution.empty() ? "" : "This model has not learned: " + summary.caution + ".";
}

std::string rates_of(const Model& model, const Config& settings) {
  const std::vector<NoiseSite> sites = model_of(model.config).noise_sites(model);
  if (std::ranges::count(sites, 0.0, &NoiseSite::deviation) == std::ssize(sites)) return "";
  const int draws = AnalysisSettings{settings}.noise_draws;
  return draws == 0 ? "The model's noise was switched off."
                    : fmt::format("It is averaged over {} draws of the model's noise.", draws);
}

Provenance provenance_of(const Snapshots& earlier, const Summary& summary, const Model& model,
                         const Config& settings, const LayerAnalyses& analysis) {
  Provenance provenance{
      .title =
          fmt::format("{}, after {} epochs on {}{}", model_of(summary.config).label(summary.config),
                      summary.result_epochs, describe(summary.data),
                      DataSettings{summary.config}.shape().frames > 1 && !summary.data.notes.empty()
                          ? "; " + summary.data.notes.front()
                          : ""),
      .data = name_of(summary.data.kind),
      .responses =
          "These come from the whole model's responses, with its noise off, and not from its "
          "fields. Stimuli have the mean level and the contrast of the validation patches.",
      .metrics = model.metrics(),
      .history = model.history,
      .origin = origin_table(summary),
      .caution = caution_of(summary),
      .rates = rates_of(model, settings),
      .is_noisy = has_noisy_stage(model)};
  for (const LayerAnalysis& layer : analysis.layers) {
    auto& snapshots = provenance.snapshots[layer.name];
    const std::string stored_as = layer_named(summary.config, layer.name).fields;
    for (const auto& [epoch, layers] : earlier) {
      const auto found = std::ranges::find(layers, stored_as, &LayerFields::layer);
      if (found != layers.end() && found->fields.shape == layer.whole().shape &&
          epoch < summary.result_epochs)
        snapshots[epoch] = found->fields;
    }
    snapshots[summary.result_epochs] = layer.whole();
  }
  return provenance;
}

/// A model of signals has only the second, and a model of images only the first.
struct Findings {
  LayerAnalyses analysis;
  LayerActivity activity;
};

Findings findings_on(const Model& model, const Config& settings, const Analyst& analyst) {
  const LoadedModel loaded(model, analyst.backend);
  if (!model.shape.is_image()) return {.activity = loaded.activity()};
  return {loaded.analyze(AnalysisSettings{settings}, analyst.threads, analyst.await_information)};
}

/// The last epoch's metrics. Those that are stored have more digits than metrics.csv.
Measurements last_metrics(const Model& model, const Measurements& stored) {
  const Array& history = model.history;
  Measurements last;
  for (const std::string& name : model.metrics()) {
    const bool known = !stored.empty() || history.rows() == 0;
    last.emplace_back(
        name, known ? measurement(stored, name) : history.row(history.rows() - 1)[last.size()]);
  }
  return last;
}

Results results_of(const Summary& summary, const Model& model, const LayerAnalyses& analysis) {
  Results results{last_metrics(model, summary.measurements), summary_lines(analysis)};
  std::vector<std::string> last;
  for (const auto& [name, value] : results.measurements) {
    if (name.starts_with("validation_") || name.ends_with("cost") || name == "penalty") continue;
    last.push_back(fmt::format("{} {:.5g}", name, value));
  }
  std::ranges::copy(all_measurements(analysis), std::back_inserter(results.measurements));
  results.lines.insert(results.lines.begin(),
                       fmt::format("{} {}: {}", summary.caution.empty() ? "Learned from" : "Ran on",
                                   describe(summary.data), fmt::join(last, ", ")));
  if (!summary.caution.empty()) results.lines.push_back("Warning: " + caution_of(summary));
  return results;
}

Config measured_as(Config config, const Config& settings) {
  for (const Setting& setting : settings.schema()) {
    if (is_incidental(setting)) config.replace(setting.key, settings.get(setting.key));
  }
  return config;
}

/// Returns the line that says where the report is.
std::string write_findings(const fs::path& out, const Findings& found, const Summary& summary,
                           const Model& model, const Config& settings, const Snapshots& snapshots) {
  Provenance provenance = provenance_of(snapshots, summary, model, settings, found.analysis);
  provenance.settings = settings_table(measured_as(summary.config, settings));
  if (model.shape.is_image()) {
    write_report(out, found.analysis, provenance);
  } else {
    const std::string layer = model.layers().front();
    write_channels_report(out, layer, model.fields(layer), found.activity, provenance);
  }
  return "Report: " + (out / "report.html").string();
}

}  // namespace

Table settings_table(const Config& config, const std::vector<std::string>& left_out) {
  Table table{{"setting", "value", "meaning"}, {}};
  for (const Setting& setting : config.schema()) {
    if (!std::ranges::contains(left_out, setting.key))
      table.rows.push_back({setting.key, to_text(config.get(setting.key)), setting.help});
  }
  return table;
}

Results report_run(const RunFolder& folder, const Summary& summary, const Model& model,
                   const Config& settings, const fs::path& out, const Analyst& analyst) {
  const Findings found = findings_on(model, settings, analyst);
  Results results = results_of(summary, model, found.analysis);
  results.lines.push_back(
      write_findings(out, found, summary, model, settings, folder.read_snapshots()));
  return results;
}

Model read_for_analysis(const RunFolder& folder, const Summary& summary, const Analyst& analyst) {
  Model model = read_model(folder, summary);
  if (!model.information.empty() || !has_noisy_stage(model)) return model;
  try {
    const Data data = find_stored_data({}, summary.data.paths,
                                       summary.former ? Defaults::kFormer : Defaults::kCurrent);
    if (data.contents(model.config).kind != summary.data.kind) return model;
    const Dataset patches = load_dataset(model.config, data, analyst.threads);
    if (patches.origin.hash == summary.data.hash)
      model.information = measure_information(model, patches, analyst.backend);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): nothing else needs the data
  }
  return model;
}

Summary concluded(Summary summary, const Model& model) {
  const Verdict verdict = judge_training(summary.config, model.history, summary.data);
  summary.caution = verdict.fault;
  summary.failure = verdict.fatal ? "it has not learned: " + verdict.fault : "";
  summary.status = verdict.fatal ? Status::kFailed : Status::kFinished;
  summary.result_epochs = summary.epochs_done;
  return summary;
}

std::vector<std::string> measure_in_memory(Run& run, const Config& settings, const Analyst& analyst,
                                           const fs::path& out) {
  const Stopwatch stopwatch;
  const Model& model = *run.model;
  const Findings found = findings_on(model, settings, analyst);
  Results results = results_of(run.summary, model, found.analysis);
  run.units =
      to_csv(model.shape.is_image() ? units_table(found.analysis, name_of(run.summary.data.kind))
                                    : activity_table(model.layers().front(), found.activity));
  if (!out.empty())
    results.lines.push_back(
        write_findings(out, found, run.summary, model, settings, run.snapshots));
  run.summary.config = measured_as(run.summary.config, settings);
  run.summary.measurements = std::move(results.measurements);
  run.summary.analysis_seconds = stopwatch.seconds();
  return results.lines;
}

std::vector<std::string> measure_again(const RunFolder& folder, Summary& summary,
                                       const Config& settings, const Analyst& analyst) {
  const Config config = summary.config = measured_as(summary.config, settings);
  Results results = report_run(folder, summary, read_for_analysis(folder, summary, analyst), config,
                               folder.path(), analyst);
  summary.measurements = std::move(results.measurements);
  folder.write_config(config);
  write_summary(folder, summary);
  return results.lines;
}

}  // namespace evs
