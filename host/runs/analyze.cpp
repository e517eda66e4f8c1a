#include "evs/analyze.h"

#include "evs/error.h"
#include "host/runs/record.h"
#include "host/runs/resolve.h"
#include "host/runs/results.h"
#include "host/runs/stored_model.h"
#include "host/runs/study.h"

namespace evs {
namespace {

std::vector<std::string> analyze_run(const AnalyzeOptions& options, const Device& device) {
  const RunFolder folder(options.inputs.front());
  Summary summary = read_finished_summary(folder);
  const Config settings = analysis_config(options.settings, &summary.config, /*has_filters=*/false);
  const std::vector inputs{fs::canonical(folder.path()).string()};
  std::error_code missing;
  const bool in_place = options.out.empty() || fs::equivalent(options.out, folder.path(), missing);
  const fs::path out = in_place ? folder.path() : options.out;
  const FolderLock lock = in_place ? FolderLock::take(out) : claim_folder(out, inputs);
  summary = read_finished_summary(folder);  // again, now that nobody can change it
  const auto backend = device.open();
  const Analyst analyst{*backend, device.threads};
  if (in_place) return measure_again(folder, summary, settings, analyst);
  const Results results = report_run(folder, summary, read_for_analysis(folder, summary, analyst),
                                     settings, out, analyst);
  write_record(out, inputs, name_of(summary.data.kind), settings, results.measurements);
  return results.lines;
}

std::vector<std::string> analyze_filters(const AnalyzeOptions& options, const Device& device) {
  const fs::path out = options.out.empty() ? "analysis" : options.out;
  std::optional<FolderLock> lock;
  Study study = study_filters(inputs_at(options.inputs), options.settings, device,
                              [&](const auto& inputs) { lock = claim_folder(out, inputs); });
  write_study(out, study);
  study.lines.push_back("Report: " + (out / "report.html").string());
  return study.lines;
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
