#include <fmt/format.h>

#include <set>

#include "evs/analyze.h"
#include "evs/error.h"
#include "host/analysis/measurements.h"
#include "host/analysis/robustness.h"
#include "host/engine/device.h"
#include "host/fit/loaded_model.h"
#include "host/io/filter_files.h"
#include "host/report/comparison.h"
#include "host/runs/record.h"
#include "host/runs/resolve.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

/// The share of the patches' variance that the model's own reconstruction misses.
double relative_error(const LoadedModel& model, const Config& config, const Array& patches) {
  if (std::ranges::count(layers_of(config), "reconstruction", &LayerInfo::name) == 0) return NAN;
  const Array estimates = model.respond(patches, "reconstruction");
  double error = 0;
  for (size_t i = 0; i < patches.values.size(); ++i)
    error += std::pow(estimates.values[i] - patches.values[i], 2);
  double variance = 0;
  for (const Activity& pixel : measure_activity(patches).units)
    variance += pixel.deviation * pixel.deviation;
  return error / (variance * (patches.rows() - 1));
}

std::string describe_patches(const Summary& summary) {
  const Config& c = summary.config;
  const DataSettings data{c};
  if (summary.data.kind == DataKind::kPatches) {
    return fmt::format("{0} x {0}, ready{1}, with hash {2}", data.patch_size,
                       data.whiten_patches == Switch::kYes ? " and then whitened" : "",
                       summary.data.hash.substr(0, 8));
  }
  return fmt::format("{0} x {0} from {1}; {2}halvings {3}, filter {4}, normalization {5}",
                     data.patch_size, describe(summary.data), data.logarithm ? "logarithm, " : "",
                     data.halvings, c.text("data.filter"), c.text("data.normalization"));
}

void add_run(std::vector<ComparedLayer>& all, const RunFolder& folder, const Summary& summary,
             const Config& settings, Backend& backend, int threads) {
  constexpr size_t kAttackedUnits = 48;
  const Model stored = read_model(folder, summary);
  const LoadedModel model(stored, backend);
  const Array& sample = stored.sample;
  const double error = relative_error(model, summary.config, sample);
  LayerAnalyses analysis = model.analyze(AnalysisSettings{settings}, threads);
  for (LayerAnalysis& layer : analysis.layers) {
    const Respond respond = [&](const Array& stimuli) {
      return model.respond(stimuli, layer.name);
    };
    const double change =
        robustness(respond, layer.fields, layer.live_sample(kAttackedUnits), sample);
    all.push_back({.run = folder.path().string(),
                   .model = model_of(summary.config).definition.name,
                   .patches = describe_patches(summary),
                   .data_hash = summary.data.hash,
                   .synthetic = summary.data.synthetic(),
                   .relative_error = &layer == &analysis.layers.back() ? error : NAN,
                   .smallest_change = change,
                   .layer = std::move(layer),
                   .learned = summary.caution.empty()});
  }
}

void add_filters(std::vector<ComparedLayer>& all, FilterSet set, const Config& settings,
                 Backend& backend, int threads) {
  LayerAnalyses analysis = analyze_layers({filter_layer(std::move(set.fields), set.name)},
                                          AnalysisSettings{settings}, backend, threads);
  all.push_back({.run = set.file,
                 .model = "filters",
                 .patches = "not known. " + set.account,
                 .data_hash = set.file,
                 .layer = std::move(analysis.layers.front()),
                 .doubt = set.doubt});
}

/// A run, or the filters of a file.
struct Input {
  std::optional<Summary> run;
  std::vector<FilterSet> filters;
};

Input read_input(const std::string& path, const Config& settings) {
  if (fs::is_regular_file(path)) return {.filters = read_filters(path, FilterSettings{settings})};
  Summary summary = read_finished_summary(RunFolder(path));
  if (!input_shape(summary.config).is_image())
    throw InputError(path + " learned from channels, not patches, so it has no fields to compare");
  return {std::move(summary)};
}

}  // namespace

void compare(const AnalyzeOptions& options, Observer& observer) {
  const bool has_filters =
      std::ranges::any_of(options.inputs, [](auto& path) { return fs::is_regular_file(path); });
  const Config settings = analysis_config(options.settings, nullptr, has_filters);
  std::vector<Input> inputs;
  inputs.reserve(options.inputs.size());
  for (const std::string& path : options.inputs) inputs.push_back(read_input(path, settings));
  const DeviceChoice choice = choose_device(options.compute.device, options.compute.threads);
  const fs::path out = options.out.empty() ? "comparison" : options.out;
  const FolderLock lock = claim_folder(out, options.inputs);
  observer.note("Device: " + describe(choice));
  const auto backend = choice.devices.front().open();
  std::vector<ComparedLayer> all;
  const int threads = choice.devices.front().threads;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (const std::optional<Summary>& run = inputs[i].run) {
      if (!run->caution.empty())
        observer.note(
            fmt::format("Warning: {} has not learned: {}", options.inputs[i], run->caution));
      add_run(all, RunFolder(options.inputs[i]), *run, settings, *backend, threads);
    }
    for (FilterSet& set : inputs[i].filters) {
      observer.note(set.account);
      if (!set.doubt.empty()) observer.note("Warning: " + set.doubt);
      add_filters(all, std::move(set), settings, *backend, threads);
    }
    observer.progress(static_cast<double>(i + 1) / static_cast<double>(inputs.size()),
                      "measured " + options.inputs[i]);
  }
  write_comparison(out, all);
  observer.note("Report: " + (out / "report.html").string());
}

}  // namespace evs
