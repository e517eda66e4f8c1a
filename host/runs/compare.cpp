#include <fmt/format.h>

#include <set>

#include "evs/analyze.h"
#include "evs/error.h"
#include "host/analysis/robustness.h"
#include "host/analysis/tables.h"
#include "host/engine/device.h"
#include "host/io/filter_files.h"
#include "host/report/comparison.h"
#include "host/runs/record.h"
#include "host/runs/resolve.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

/// The share of the patches' variance that the model's own reconstruction misses.
double relative_error(const StoredModel& model, const Config& config, const Array& patches) {
  const auto& layers = model_of(config).layers;
  if (std::ranges::count(layers, "reconstruction", &LayerInfo::name) == 0) return NAN;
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
  if (summary.data.source == "patches") {
    return fmt::format("{0} x {0}, ready{1}, with hash {2}", c.integer("data.patch_size"),
                       c.text("data.whiten_patches") == "yes" ? " and then whitened" : "",
                       summary.data.hash.substr(0, 8));
  }
  return fmt::format("{0} x {0} from {1}; {2}halvings {3}, filter {4}, normalization {5}",
                     c.integer("data.patch_size"), describe(summary.data),
                     c.flag("data.logarithm") ? "logarithm, " : "", c.integer("data.halvings"),
                     c.text("data.filter"), c.text("data.normalization"));
}

void add_run(std::vector<ComparedLayer>& all, const RunFolder& folder, const Summary& summary,
             const Config& settings, Backend& backend, int threads) {
  constexpr size_t kAttackedUnits = 48;
  const StoredModel model(folder, summary.config, backend);
  const Array sample = folder.read_sample();
  const double error = relative_error(model, summary.config, sample);
  Analysis analysis = analyze_layers(model.layer_inputs(), settings, backend, threads);
  for (LayerAnalysis& layer : analysis.layers) {
    const Respond respond = [&](const Array& stimuli) {
      return model.respond(stimuli, layer.name);
    };
    const double change =
        robustness(respond, layer.fields, layer.live_sample(kAttackedUnits), sample);
    all.push_back({folder.path().string(), summary.config.text("model"), describe_patches(summary),
                   summary.data.hash, summary.data.synthetic(),
                   &layer == &analysis.layers.back() ? error : NAN, change, std::move(layer),
                   summary.caution.empty()});
  }
}

void add_filters(std::vector<ComparedLayer>& all, FilterSet set, const Config& settings,
                 Backend& backend, int threads) {
  std::vector<LayerInput> layer_inputs;
  layer_inputs.push_back(filter_layer(std::move(set.fields), set.name));
  all.push_back(
      {.run = set.file,
       .model = "filters",
       .patches = "not known. " + set.account,
       .data_hash = set.file,
       .layer = std::move(
           analyze_layers(std::move(layer_inputs), settings, backend, threads).layers.front()),
       .doubt = set.doubt});
}

/// A run, or the filters of a file.
struct Input {
  std::optional<Summary> run;
  std::vector<FilterSet> filters;
};

Input read_input(const std::string& path, const Config& settings) {
  if (fs::is_regular_file(path)) return {.filters = read_filters(path, settings)};
  Summary summary = read_finished_summary(RunFolder(path));
  if (summary.config.integer("data.channels") > 0)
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
