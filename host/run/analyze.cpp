#include "evs/analyze.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/analysis/tables.h"
#include "host/config/resolve.h"
#include "host/device/device.h"
#include "host/io/npy.h"
#include "host/report/probe_files.h"
#include "host/report/prose.h"
#include "host/report/report.h"
#include "host/run/record.h"
#include "host/run/results.h"

namespace evs {
namespace {

std::vector<std::string> analyze_run(const AnalyzeOptions& options, const Device& device) {
  const RunFolder folder(options.inputs.front());
  Summary summary = read_finished_summary(folder);
  const Config settings = analysis_config(options.settings, &summary.config);
  std::error_code missing;
  const bool in_place = options.out.empty() || fs::equivalent(options.out, folder.path(), missing);
  const fs::path out = in_place ? folder.path() : options.out;
  const FolderLock lock = in_place ? FolderLock::take(out) : claim_folder(out, options.inputs);
  summary = read_finished_summary(folder);  // again, now that nobody can change it
  const auto backend = device.open();
  if (in_place) return measure_again(folder, summary, settings, *backend, device.threads);
  const Results results = report_run(folder, summary, settings, out, *backend, device.threads);
  write_record(out, options.inputs, summary.data.source, settings, results.measurements);
  return results.lines;
}

/// The files' own names, numbered if their figures would otherwise share a name.
std::vector<std::string> layer_names(const std::vector<std::string>& inputs) {
  std::vector<std::string> names;
  std::set<std::string> stems;
  for (const std::string& input : inputs) {
    stems.insert(file_stem(names.emplace_back(fs::path(input).stem().string())));
  }
  for (size_t i = 0; stems.size() < names.size() && i < names.size(); ++i) {
    names[i] = fmt::format("{}_{}", i + 1, names[i]);
  }
  return names;
}

LayerSpecimen read_filters(const std::string& path, const std::string& name) {
  constexpr int kLargest = 128;
  constexpr int kMostUnits = 65536;
  if (fs::is_directory(path))
    throw InputError("give one run's folder, or .npy files: " + path + " is a folder");
  const Shape shape = read_npy_shape(path);
  const int size = square_size(shape, path, "filters");
  if (size < 2 || size > kLargest || shape[0] > kMostUnits) {
    throw InputError(
        fmt::format("{} has the shape {}; the limits are {} filters, and 2 to {} pixels a side",
                    path, format_shape(shape), kMostUnits, kLargest));
  }
  Array fields = read_squares(path, "filters");
  Subject subject = rectified_filters(fields);
  return {.name = name,
          .title = name,
          .field_kind = "the filters as they were given",
          .fields = std::move(fields),
          .subject = std::move(subject),
          .fields_are_receptive = true};
}

std::vector<std::string> analyze_filters(const AnalyzeOptions& options, const Device& device) {
  constexpr size_t kMostFiles = 7;  // a plot has no more colours that all readers can tell apart
  if (options.inputs.size() > kMostFiles) {
    throw InputError(
        fmt::format("{} files were given, and the limit is {}", options.inputs.size(), kMostFiles));
  }
  const Config settings = analysis_config(options.settings, nullptr);
  const std::vector<std::string> names = layer_names(options.inputs);
  Provenance provenance{
      .title = fmt::format("Filters: {}", fmt::join(names, ", ")),
      .data = "filters",
      .responses = "Each filter is probed as a linear cell whose response is rectified.",
      .origin = {{"layer", "file"}, {}},
      .settings = settings_table(settings, settings)};
  std::vector<LayerSpecimen> specimens;
  for (size_t i = 0; i < names.size(); ++i) {
    specimens.push_back(read_filters(options.inputs[i], names[i]));
    provenance.origin.rows.push_back({names[i], options.inputs[i]});
  }
  const fs::path out = options.out.empty() ? "analysis" : options.out;
  const FolderLock lock = claim_folder(out, options.inputs);
  const Analysis analysis = analyse(std::move(specimens), settings, *device.open(), device.threads);
  write_report(out, analysis, provenance);
  write_record(out, options.inputs, provenance.data, settings, all_measurements(analysis));
  std::vector<std::string> lines = summary_lines(analysis);
  lines.push_back("Report: " + (out / "report.html").string());
  return lines;
}

}  // namespace

void analyze(const AnalyzeOptions& options, Observer& observer) {
  if (options.inputs.empty()) throw InputError("give a run's folder, or .npy files of filters");
  const DeviceChoice choice = choose_device(options.compute.device, options.compute.threads);
  const bool is_run = options.inputs.size() == 1 && fs::is_directory(options.inputs.front());
  const auto lines = (is_run ? analyze_run : analyze_filters)(options, choice.devices.front());
  observer.note("Device: " + describe(choice));
  for (const std::string& line : lines) observer.note(line);
}

}  // namespace evs
