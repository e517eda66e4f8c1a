#include "host/runs/record.h"

#include "evs/error.h"
#include "evs/version.h"
#include "host/runs/config_file.h"
#include "host/runs/summary.h"

namespace evs {
namespace {

constexpr const char* kRecord = "analysis.json";

Json as_read_back(const std::vector<std::string>& inputs) { return Json::parse(dump_json(inputs)); }

}  // namespace

FolderLock claim_folder(const fs::path& out, const std::vector<std::string>& inputs) {
  std::error_code unreachable;
  if (fs::exists(out / kRecord, unreachable)) {
    const Json record = read_json(out / kRecord);
    if (!record.contains("inputs") || record["inputs"] != as_read_back(inputs)) {
      throw InputError(out.string() + " holds the analysis of other files: choose another --out");
    }
  } else {
    require_absent(
        out, {"summary.json", "units.csv", "report.html", "figures", "probes", "comparison.csv"});
  }
  make_writable_folder(out);
  FolderLock lock = FolderLock::take(out);
  write_json(out / kRecord, {{"inputs", as_read_back(inputs)}});
  return lock;
}

void write_record(const fs::path& out, const std::vector<std::string>& inputs,
                  const std::string& data, const Config& settings, const Measurements& measurements,
                  const Json& probed) {
  Json record{{"format_version", kFormatVersion},
              {"program_version", kVersion},
              {"inputs", as_read_back(inputs)},
              {"data", data},
              {"measurements", measurements_to_json(measurements)},
              {"settings", config_to_json(settings)}};
  if (!probed.is_null()) record["probed"] = probed;
  write_json(out / kRecord, record);
}

Json read_probe_record(const fs::path& folder) {
  if (!fs::exists(folder / kRecord)) return {};
  const Json record = read_json(folder / kRecord);
  if (!record.contains("probed")) return {};
  require_known_format(record.at("format_version"), (folder / kRecord).string());
  return record["probed"];
}

}  // namespace evs
