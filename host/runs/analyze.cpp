#include "evs/analyze.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/analysis/measurements.h"
#include "host/engine/device.h"
#include "host/io/filter_files.h"
#include "host/report/probe_files.h"
#include "host/report/prose.h"
#include "host/report/report.h"
#include "host/runs/record.h"
#include "host/runs/resolve.h"
#include "host/runs/results.h"
#include "host/runs/stored_model.h"

namespace evs {
namespace {

std::vector<std::string> analyze_run(const AnalyzeOptions& options, const Device& device) {
  const RunFolder folder(options.inputs.front());
  Summary summary = read_finished_summary(folder);
  const Config settings = analysis_config(options.settings, &summary.config, /*has_filters=*/false);
  std::error_code missing;
  const bool in_place = options.out.empty() || fs::equivalent(options.out, folder.path(), missing);
  const fs::path out = in_place ? folder.path() : options.out;
  const FolderLock lock = in_place ? FolderLock::take(out) : claim_folder(out, options.inputs);
  summary = read_finished_summary(folder);  // again, now that nobody can change it
  const auto backend = device.open();
  if (in_place) return measure_again(folder, summary, settings, {*backend, device.threads});
  const Results results = report_run(folder, summary, read_model(folder, summary), settings, out,
                                     {*backend, device.threads});
  write_record(out, options.inputs, name_of(summary.data.kind), settings, results.measurements);
  return results.lines;
}

/// The filters' own names, numbered if their figures would otherwise share a name.
std::vector<std::string> layer_names(const std::vector<FilterSet>& sets) {
  std::vector<std::string> names;
  std::set<std::string> stems;
  for (const FilterSet& set : sets) stems.insert(file_stem(names.emplace_back(set.name)));
  for (size_t i = 0; stems.size() < names.size() && i < names.size(); ++i) {
    names[i] = fmt::format("{}_{}", i + 1, names[i]);
  }
  return names;
}

std::vector<FilterSet> read_filter_sets(const std::vector<std::string>& inputs,
                                        const Config& settings) {
  constexpr size_t kMostSets = 7;  // a plot has no more colours that all readers can tell apart
  if (inputs.size() > kMostSets)
    throw InputError(
        fmt::format("{} files were given, and the limit is {}", inputs.size(), kMostSets));
  std::vector<FilterSet> sets;
  for (const std::string& input : inputs) {
    if (fs::is_directory(input))
      throw InputError("give one run's folder, or files of filters: " + input +
                       " is a folder; `compare` takes both");
    std::ranges::move(read_filters(input, FilterSettings{settings}), std::back_inserter(sets));
    if (sets.size() > kMostSets)
      throw InputError(fmt::format(
          "analysis.variable names more than {} arrays, which is the limit", kMostSets));
  }
  return sets;
}

std::vector<std::string> analyze_filters(const AnalyzeOptions& options, const Device& device) {
  const Config settings = analysis_config(options.settings, nullptr, /*has_filters=*/true);
  std::vector<FilterSet> sets = read_filter_sets(options.inputs, settings);
  const std::vector<std::string> names = layer_names(sets);
  Provenance provenance{
      .title = fmt::format("Filters: {}", fmt::join(names, ", ")),
      .data = "filters",
      .responses = "Each filter is probed as a linear cell whose response is rectified.",
      .origin = {{"layer", "file", "how it was read"}, {}},
      .settings = settings_table(settings)};
  std::vector<LayerInput> layer_inputs;
  std::vector<std::string> lines;
  for (size_t i = 0; i < names.size(); ++i) {
    FilterSet& set = sets[i];
    layer_inputs.push_back(filter_layer(std::move(set.fields), names[i]));
    provenance.origin.rows.push_back({names[i], set.file, set.account});
    lines.push_back(set.account);
    if (!set.doubt.empty())
      provenance.caution += (provenance.caution.empty() ? "" : " ") + set.doubt;
  }
  const fs::path out = options.out.empty() ? "analysis" : options.out;
  const FolderLock lock = claim_folder(out, options.inputs);
  const LayerAnalyses analysis = analyze_layers(std::move(layer_inputs), AnalysisSettings{settings},
                                                *device.open(), device.threads);
  write_report(out, analysis, provenance);
  write_record(out, options.inputs, provenance.data, settings, all_measurements(analysis));
  std::ranges::move(summary_lines(analysis), std::back_inserter(lines));
  if (!provenance.caution.empty()) lines.push_back("Warning: " + provenance.caution);
  lines.push_back("Report: " + (out / "report.html").string());
  return lines;
}

}  // namespace

void analyze(const AnalyzeOptions& options, Observer& observer) {
  if (options.inputs.empty()) throw InputError("give a run's folder, or files of filters");
  const DeviceChoice choice = choose_device(options.compute.device, options.compute.threads);
  const bool is_run = options.inputs.size() == 1 && fs::is_directory(options.inputs.front());
  const auto lines = (is_run ? analyze_run : analyze_filters)(options, choice.devices.front());
  observer.note("Device: " + describe(choice));
  for (const std::string& line : lines) observer.note(line);
}

}  // namespace evs
