#include "host/runs/record.h"

#include "evs/error.h"
#include "evs/version.h"
#include "host/io/json.h"
#include "host/runs/config_file.h"
#include "host/runs/summary.h"

namespace evs {
namespace {

constexpr const char* kRecord = "analysis.json";

Json absolute_paths(const std::vector<std::string>& inputs) {
  Json paths;
  for (const std::string& input : inputs) paths.push_back(fs::canonical(input).string());
  return Json::parse(dump_json(paths));  // as they will read back
}

}  // namespace

FolderLock claim_folder(const fs::path& out, const std::vector<std::string>& inputs) {
  std::error_code unreachable;
  if (fs::exists(out / kRecord, unreachable)) {
    const Json record = read_json(out / kRecord);
    if (!record.contains("inputs") || record["inputs"] != absolute_paths(inputs)) {
      throw InputError(out.string() + " holds the analysis of other files: choose another --out");
    }
  } else {
    require_absent(
        out, {"summary.json", "units.csv", "report.html", "figures", "probes", "comparison.csv"});
  }
  make_writable_folder(out);
  FolderLock lock = FolderLock::take(out);
  write_json(out / kRecord, {{"inputs", absolute_paths(inputs)}});
  return lock;
}

void write_record(const fs::path& out, const std::vector<std::string>& inputs,
                  const std::string& data, const Config& settings,
                  const Measurements& measurements) {
  write_json(out / kRecord, {{"format_version", kFormatVersion},
                             {"program_version", kVersion},
                             {"inputs", absolute_paths(inputs)},
                             {"data", data},
                             {"measurements", measurements_to_json(measurements)},
                             {"settings", config_to_json(settings)}});
}

}  // namespace evs
