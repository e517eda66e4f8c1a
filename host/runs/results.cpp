#include "host/runs/results.h"

#include <fmt/format.h>

#include "host/analysis/measurements.h"
#include "host/base/stopwatch.h"
#include "host/config/schema.h"
#include "host/fit/verdict.h"
#include "host/report/channels.h"
#include "host/report/prose.h"
#include "host/report/report.h"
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
  for (const std::string& device : summary.devices) table.rows.push_back({"trained on", device});
  for (const std::string& name : summary.precisions) table.rows.push_back({"trained in", name});
  return table;
}

std::string caution_of(const Summary& summary) {
  return summary.caution.empty() ? "" : "This model has not learned: " + summary.caution + ".";
}

Provenance provenance_of(const RunFolder& folder, const Summary& summary, const Model& model,
                         const LayerAnalyses& analysis) {
  Provenance provenance{
      .title =
          fmt::format("{}, after {} epochs on {}{}", model_of(summary.config).label(summary.config),
                      summary.result_epochs, describe(summary.data),
                      input_shape(summary.config).frames > 1 && !summary.data.notes.empty()
                          ? "; " + summary.data.notes.front()
                          : ""),
      .data = name_of(summary.data.kind),
      .responses =
          "These come from the whole model's responses, with its noise off, and not from its "
          "fields. Stimuli have the mean level and the contrast of the validation patches.",
      .metrics = model.metrics(),
      .history = model.history,
      .origin = origin_table(summary),
      .caution = caution_of(summary)};
  for (const LayerAnalysis& layer : analysis.layers) {
    auto& snapshots = provenance.snapshots[layer.name];
    for (Snapshot& one : folder.read_snapshots(layer_named(summary.config, layer.name).fields)) {
      if (one.fields.shape == layer.fields.shape && one.epoch < summary.result_epochs)
        snapshots[one.epoch] = std::move(one.fields);
    }
    snapshots[summary.result_epochs] = layer.fields;
  }
  return provenance;
}

/// The last epoch's metrics. Those that are stored have more digits than metrics.csv.
Measurements last_metrics(const Provenance& provenance, const Measurements& stored) {
  const Array& history = provenance.history;
  Measurements last;
  for (const std::string& name : provenance.metrics) {
    const bool known = !stored.empty() || history.rows() == 0;
    last.emplace_back(
        name, known ? measurement(stored, name) : history.row(history.rows() - 1)[last.size()]);
  }
  return last;
}

Config measured_as(Config config, const Config& settings) {
  for (const Setting& setting : settings.schema()) {
    if (is_incidental(setting)) config.replace(setting.key, settings.get(setting.key));
  }
  return config;
}

}  // namespace

Table settings_table(const Config& config, const std::vector<std::string>& left_out) {
  Table table{{"setting", "value", "meaning"}, {}};
  for (const Setting& setting : config.schema()) {
    if (std::ranges::count(left_out, setting.key) == 0)
      table.rows.push_back({setting.key, to_text(config.get(setting.key)), setting.help});
  }
  return table;
}

Results report_run(const RunFolder& folder, const Summary& summary, const Model& model,
                   const Config& settings, const fs::path& out, const Analyst& analyst) {
  const LoadedModel loaded(model, analyst.backend);
  const bool images = model.shape.is_image();
  const LayerAnalyses analysis =
      images ? loaded.analyze(AnalysisSettings{settings}, analyst.threads, analyst.spectra)
             : LayerAnalyses{};
  Provenance provenance = provenance_of(folder, summary, model, analysis);
  provenance.settings = settings_table(measured_as(summary.config, settings));
  if (images) {
    write_report(out, analysis, provenance);
  } else {
    const std::string layer = model.layers().front();
    write_channels_report(out, layer, model.fields(layer), loaded.activity(), provenance);
  }
  Results results{last_metrics(provenance, summary.measurements), summary_lines(analysis)};
  std::ranges::copy(all_measurements(analysis), std::back_inserter(results.measurements));
  std::vector<std::string> last;
  for (const std::string& name : provenance.metrics) {
    if (name.starts_with("validation_") || name.ends_with("cost") || name == "penalty") continue;
    last.push_back(fmt::format("{} {:.5g}", name, measurement(results.measurements, name)));
  }
  results.lines.insert(results.lines.begin(),
                       fmt::format("{} {}: {}", summary.caution.empty() ? "Learned from" : "Ran on",
                                   describe(summary.data), fmt::join(last, ", ")));
  if (!summary.caution.empty()) results.lines.push_back("Warning: " + provenance.caution);
  results.lines.push_back("Report: " + (out / "report.html").string());
  return results;
}

std::vector<std::string> finish_run(const RunFolder& folder, Summary& summary, const Model& model,
                                    const Analyst& analyst) {
  const Stopwatch stopwatch;
  const Config& config = summary.config;
  const Verdict verdict = judge_training(config, model.history, summary.data);
  Summary done = summary;  // a failure on the way must leave the caller's as it was
  done.caution = verdict.fault;
  done.failure = verdict.fatal ? "it has not learned: " + verdict.fault : "";
  done.status = verdict.fatal ? Status::kFailed : Status::kFinished;
  done.result_epochs = done.epochs_done;
  Results results = report_run(folder, done, model, config, folder.path(), analyst);
  done.measurements = std::move(results.measurements);
  done.analysis_seconds = stopwatch.seconds();
  write_summary(folder, done);
  summary = std::move(done);
  return results.lines;
}

std::vector<std::string> measure_again(const RunFolder& folder, Summary& summary,
                                       const Config& settings, const Analyst& analyst) {
  const Config config = summary.config = measured_as(summary.config, settings);
  Results results =
      report_run(folder, summary, read_model(folder, summary), config, folder.path(), analyst);
  summary.measurements = std::move(results.measurements);
  folder.write_config(config);
  write_summary(folder, summary);
  return results.lines;
}

}  // namespace evs
