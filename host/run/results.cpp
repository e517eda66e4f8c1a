#include "host/run/results.h"

#include <fmt/format.h>

#include "host/analysis/tables.h"
#include "host/common/stopwatch.h"
#include "host/report/channels.h"
#include "host/report/prose.h"
#include "host/report/report.h"
#include "host/run/stored_model.h"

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
  if (data.source == "images") {
    table.rows.push_back({"images taken as sRGB", std::to_string(data.srgb_images)});
  }
  for (const std::string& note : data.notes) table.rows.push_back({"note", note});
  table.rows.push_back({"hash of the patches", data.hash});
  for (const std::string& device : summary.devices) table.rows.push_back({"trained on", device});
  for (const std::string& name : summary.precisions) table.rows.push_back({"trained in", name});
  return table;
}

Provenance provenance_of(const RunFolder& folder, const Summary& summary, const Config& settings,
                         const Analysis& analysis) {
  const ModelType& model = model_of(summary.config);
  const auto checkpoint = folder.read_checkpoint(summary.config);
  Provenance provenance{
      .title = fmt::format("{}, after {} epochs on {}{}", model.label(summary.config),
                           summary.epochs_done, describe(summary.data),
                           summary.config.integer("data.frames") > 1 && !summary.data.notes.empty()
                               ? "; " + summary.data.notes.front()
                               : ""),
      .data = summary.data.source,
      .responses =
          "These come from the whole model's responses, with its noise off, and not from its "
          "fields. Stimuli have the mean level and the contrast of the validation patches.",
      .metrics = model.metrics,
      .history = checkpoint ? checkpoint->history : Array(),
      .origin = origin_table(summary),
      .settings = settings_table(summary.config, settings)};
  for (const LayerAnalysis& layer : analysis.layers) {
    auto& snapshots = provenance.snapshots[layer.name];
    for (Snapshot& one : folder.read_snapshots(layer_named(summary.config, layer.name).fields)) {
      if (one.fields.shape == layer.fields.shape) snapshots[one.epoch] = std::move(one.fields);
    }
    snapshots[summary.epochs_done] = layer.fields;
  }
  return provenance;
}

/// The last epoch's metrics. A run whose checkpoint was deleted keeps those that it has.
Measurements last_metrics(const Provenance& provenance, const Measurements& stored) {
  const Array& history = provenance.history;
  Measurements last;
  for (const std::string& name : provenance.metrics) {
    last.emplace_back(name, history.rows() > 0 ? history.row(history.rows() - 1)[last.size()]
                                               : measurement(stored, name));
  }
  return last;
}

}  // namespace

Table settings_table(const Config& config, const Config& overrides) {
  Table table{{"setting", "value", "meaning"}, {}};
  for (const Setting& setting : config.schema()) {
    const Config& source = setting.key.starts_with("analysis.") ? overrides : config;
    table.rows.push_back({setting.key, to_text(source.get(setting.key)), setting.help});
  }
  return table;
}

Results report_run(const RunFolder& folder, const Summary& summary, const Config& settings,
                   const fs::path& out, Backend& backend, int threads) {
  const Config& config = summary.config;
  const StoredModel model(folder, config, backend);
  const bool images = config.integer("data.channels") == 0;
  const Analysis analysis =
      images ? analyse(model.specimens(), settings, backend, threads) : Analysis{};
  const Provenance provenance = provenance_of(folder, summary, settings, analysis);
  if (images) {
    write_report(out, analysis, provenance);
  } else {
    const LayerInfo& layer = model_of(config).layers.front();
    write_channels_report(out, layer.name, folder.read_fields(layer.fields),
                          measure_activity(model.respond(folder.read_sample(), layer.name)),
                          provenance);
  }

  Results results{last_metrics(provenance, summary.measurements), summary_lines(analysis)};
  std::ranges::copy(all_measurements(analysis), std::back_inserter(results.measurements));
  std::vector<std::string> last;
  for (const std::string& name : provenance.metrics) {
    if (name.starts_with("validation_") || name.ends_with("cost") || name == "penalty") continue;
    last.push_back(fmt::format("{} {:.5g}", name, measurement(results.measurements, name)));
  }
  results.lines.insert(
      results.lines.begin(),
      fmt::format("Learned from {}: {}", describe(summary.data), fmt::join(last, ", ")));
  results.lines.push_back("Report: " + (out / "report.html").string());
  return results;
}

std::vector<std::string> finish_run(const RunFolder& folder, Summary& summary, Backend& backend,
                                    int threads) {
  const Stopwatch stopwatch;
  Results results = report_run(folder, summary, summary.config, folder.path(), backend, threads);
  summary.measurements = std::move(results.measurements);
  summary.analysis_seconds = stopwatch.seconds();
  summary.status = "finished";
  write_summary(folder, summary);
  return results.lines;
}

}  // namespace evs
