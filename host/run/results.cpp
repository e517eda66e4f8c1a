#include "host/run/results.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/analysis/tables.h"
#include "host/models/model.h"
#include "host/report/prose.h"
#include "host/report/report.h"
#include "host/train/stopwatch.h"

namespace evs {
namespace {

std::vector<LayerSpecimen> specimens_of(const RunFolder& folder, const Config& config,
                                        Encoder& encoder) {
  const Array sample = folder.read_sample();
  const auto require = [&](bool fits, const std::string& file) {
    if (fits) return;
    throw InputError(fmt::format("{} has a shape that this run's model does not",
                                 (folder.path() / file).string()));
  };
  require(sample.shape[1] == config.integer("data.patch_size"), "sample_patches.npy");
  std::vector<LayerSpecimen> specimens;
  for (const LayerInfo& layer : model_of(config).layers) {
    if (layer.field_kind.empty()) continue;
    const Respond respond = [&](const Array& stimuli) {
      return encoder.respond(stimuli, layer.name);
    };
    LayerSpecimen specimen{layer.name,
                           layer.title,
                           layer.field_kind,
                           folder.read_fields(layer.name),
                           adapted_to(sample, respond),
                           respond(sample)};
    require(
        specimen.fields.shape == Shape{specimen.responses.cols(), sample.shape[1], sample.shape[1]},
        "fields/" + layer.name + ".npy");
    specimens.push_back(std::move(specimen));
  }
  return specimens;
}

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
  return table;
}

Provenance provenance_of(const RunFolder& folder, const Summary& summary, const Config& settings,
                         const Analysis& analysis) {
  const ModelType& model = model_of(summary.config);
  const auto checkpoint = folder.read_checkpoint(summary.config);
  Provenance provenance{
      .title = fmt::format("{}, after {} epochs on {}", model.label(summary.config),
                           summary.epochs_done, describe(summary.data)),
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
    for (Snapshot& one : folder.read_snapshots(layer.name)) {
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
  const auto encoder = model_of(config).make_encoder(backend, config, folder.read_weights());
  const Analysis analysis =
      analyse(specimens_of(folder, config, *encoder), settings, backend, threads);
  const Provenance provenance = provenance_of(folder, summary, settings, analysis);
  write_report(out, analysis, provenance);

  Results results{last_metrics(provenance, summary.measurements), summary_lines(analysis)};
  std::ranges::copy(all_measurements(analysis), std::back_inserter(results.measurements));
  const std::string& second = provenance.metrics[1];
  results.lines.insert(
      results.lines.begin(),
      fmt::format("Learned from {}: loss {:.4f}, {} {:.4f}", describe(summary.data),
                  measurement(results.measurements, "loss"), second,
                  measurement(results.measurements, second)));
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
