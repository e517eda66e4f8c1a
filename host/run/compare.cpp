#include <fmt/format.h>

#include <set>

#include "evs/analyze.h"
#include "evs/error.h"
#include "host/analysis/robustness.h"
#include "host/analysis/tables.h"
#include "host/config/resolve.h"
#include "host/device/device.h"
#include "host/report/comparison.h"
#include "host/run/record.h"
#include "host/run/stored_model.h"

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

void add_run(std::vector<Contender>& all, const RunFolder& folder, const Summary& summary,
             const Config& settings, Backend& backend, int threads) {
  constexpr size_t kAttackedUnits = 48;
  const StoredModel model(folder, summary.config, backend);
  const Array sample = folder.read_sample();
  const double error = relative_error(model, summary.config, sample);
  Analysis analysis = analyse(model.specimens(), settings, backend, threads);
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

}  // namespace

void compare(const AnalyzeOptions& options, Observer& observer) {
  const Config settings = analysis_config(options.settings, nullptr);
  std::vector<Summary> summaries;
  for (const std::string& input : options.inputs) {
    summaries.push_back(read_finished_summary(RunFolder(input)));
    if (summaries.back().config.integer("data.channels") > 0) {
      throw InputError(input +
                       " learned from channels, not patches, so it has no fields to compare");
    }
  }
  const DeviceChoice choice = choose_device(options.compute.device, options.compute.threads);
  const fs::path out = options.out.empty() ? "comparison" : options.out;
  const FolderLock lock = claim_folder(out, options.inputs);
  observer.note("Device: " + describe(choice));
  const auto backend = choice.devices.front().open();
  std::vector<Contender> all;
  for (size_t i = 0; i < summaries.size(); ++i) {
    if (!summaries[i].caution.empty())
      observer.note(
          fmt::format("Warning: {} has not learned: {}", options.inputs[i], summaries[i].caution));
    add_run(all, RunFolder(options.inputs[i]), summaries[i], settings, *backend,
            choice.devices.front().threads);
    observer.progress(static_cast<double>(i + 1) / static_cast<double>(summaries.size()),
                      "measured " + options.inputs[i]);
  }
  write_comparison(out, all);
  observer.note("Report: " + (out / "report.html").string());
}

}  // namespace evs
