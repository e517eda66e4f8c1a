#include "host/runs/compare.h"

#include <fmt/format.h>

#include "evs/analyze.h"
#include "evs/error.h"
#include "host/analysis/robustness.h"
#include "host/engine/device.h"
#include "host/fit/loaded_model.h"
#include "host/runs/record.h"
#include "host/runs/resolve.h"

namespace evs {
namespace {

/// The share of the patches' variance that the model's own reconstruction misses.
double relative_error(const LoadedModel& model, const Config& config, const Array& patches) {
  if (!std::ranges::contains(layers_of(config), "reconstruction", &LayerInfo::name)) return NAN;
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
  std::string planes = data.are_clips() ? fmt::format(" x {} frames", data.frames) : "";
  if (data.colour != ColourSpace::kGrey)
    planes += fmt::format(" in {}, with colour whitening {},", c.text("data.colour"),
                          data.colour_whitening);
  return fmt::format("{0} x {0}{6} from {1}; {2}halvings {3}, filter {4}, normalization {5}",
                     data.patch_size, describe(summary.data), data.logarithm ? "logarithm, " : "",
                     data.halvings, c.text("data.filter"), c.text("data.normalization"), planes);
}

void add_run(std::vector<ComparedLayer>& all, const std::string& name, const Run& run,
             const Config& settings, Backend& backend, int threads) {
  const Summary& summary = run.summary;
  const LoadedModel model(*run.model, backend);
  const Array& sample = run.model->sample;
  const double error = relative_error(model, summary.config, sample);
  const LayerAnalyses analysis = model.analyze(AnalysisSettings{settings}, threads);
  for (const LayerAnalysis& layer : analysis.layers) {
    const Respond respond = [&](const Array& stimuli) {
      return model.respond(stimuli, layer.name);
    };
    all.push_back({.run = name,
                   .model = model_of(summary.config).definition.name,
                   .patches = describe_patches(summary),
                   .data_hash = summary.data.hash,
                   .synthetic = summary.data.synthetic(),
                   .layer = digest_of(layer, &layer == &analysis.layers.back() ? error : NAN,
                                      smallest_change_of(layer, respond, sample)),
                   .learned = summary.caution.empty()});
  }
}

/// An entrant that has been read. It is a run, filters, or layers that are measured already.
struct Candidate {
  std::string identity;
  std::shared_ptr<const Run> run;
  std::vector<FilterSet> filters;
  std::vector<ComparedLayer> measured;
};

bool holds_filters(const Entrant& entrant) {
  return !entrant.run && !entrant.study &&
         (entrant.input.array || fs::is_regular_file(entrant.input.name));
}

Candidate read_entrant(const Entrant& entrant, const Config& settings) {
  const auto& [input, run, study] = entrant;
  Candidate found{.run = run};
  if (study) {
    found.measured = study->compared;
    found.identity = fmt::to_string(fmt::join(study->inputs, ", "));
  } else if (run) {
    found.identity = fingerprint_of(*run);
  } else {
    if (holds_filters(entrant)) found.filters = read_filters(input, FilterSettings{settings});
    if (found.filters.empty()) found.measured = read_probed_layers(input.name);
    if (found.filters.empty() && found.measured.empty())
      found.run = std::make_shared<const Run>(read_result(RunFolder(input.name)));
    found.identity = input.identity();
  }
  if (found.run && !found.run->model->shape.is_image())
    throw InputError(input.name +
                     " learned from channels, not patches, so it has no fields to compare");
  return found;
}

}  // namespace

double smallest_change_of(const LayerAnalysis& layer, const Respond& respond,
                          const Array& patches) {
  constexpr size_t kAttackedUnits = 48;
  return robustness(respond, layer.whole(), layer.live_sample(kAttackedUnits), patches);
}

ComparedLayer compared_filters(const FilterSet& set, const LayerAnalysis& layer) {
  return {.run = set.file,
          .model = "filters",
          .patches = "not known. " + set.account,
          .data_hash = set.file,
          .layer = digest_of(layer),
          .doubt = set.doubt};
}

std::vector<ComparedLayer> compare_all(const std::vector<Entrant>& entrants,
                                       const std::vector<std::string>& settings,
                                       const fs::path& out, const Compute& compute,
                                       Observer& observer) {
  if (entrants.empty()) throw InputError("there is nothing to compare");
  const Config config =
      analysis_config(settings, nullptr, std::ranges::any_of(entrants, holds_filters));
  std::vector<Candidate> candidates;
  std::vector<std::string> identities;
  identities.reserve(entrants.size());
  for (const Entrant& entrant : entrants)
    identities.push_back(candidates.emplace_back(read_entrant(entrant, config)).identity);
  const DeviceChoice choice = choose_device(compute.device, compute.threads);
  const auto lock =
      out.empty() ? nullptr : std::make_unique<FolderLock>(claim_folder(out, identities));
  observer.note("Device: " + describe(choice));
  const auto backend = choice.devices.front().open();
  const int threads = choice.devices.front().threads;
  std::vector<ComparedLayer> all;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const Input& input = entrants[i].input;
    const std::string& name = input.label.empty() ? input.name : input.label;
    const size_t first = all.size();
    if (const auto& run = candidates[i].run) {
      if (!run->summary.caution.empty())
        observer.note(fmt::format("Warning: {} has not learned: {}", name, run->summary.caution));
      add_run(all, name, *run, config, *backend, threads);
    }
    for (const FilterSet& set : candidates[i].filters) {
      observer.note(set.account);
      if (!set.doubt.empty()) observer.note("Warning: " + set.doubt);
      const LayerAnalyses analysis =
          analyze_layers({filter_layer(set.fields, set.name, set.colour)}, AnalysisSettings{config},
                         *backend, threads);
      all.push_back(compared_filters(set, analysis.layers.front()));
    }
    std::ranges::move(candidates[i].measured, std::back_inserter(all));
    for (size_t layer = first; layer < all.size(); ++layer) all[layer].run = name;
    observer.progress(static_cast<double>(i + 1) / static_cast<double>(candidates.size()),
                      "measured " + name);
  }
  if (out.empty()) return all;
  write_comparison(out, all);
  observer.note("Report: " + (out / "report.html").string());
  return all;
}

void compare(const AnalyzeOptions& options, Observer& observer) {
  std::vector<Entrant> entrants;
  for (const Input& input : inputs_at(options.inputs)) entrants.push_back({input});
  compare_all(entrants, options.settings, options.out.empty() ? "comparison" : options.out,
              options.compute, observer);
}

}  // namespace evs
