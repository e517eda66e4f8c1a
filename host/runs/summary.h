#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <utility>
#include <vector>

#include "evs/table.h"
#include "host/runs/run_folder.h"

namespace evs {

nlohmann::ordered_json measurements_to_json(const Measurements& measurements);
Measurements measurements_from_json(const nlohmann::ordered_json& json);

/// The last two are never stored: they are for a sweep's runs that have no readable summary.
enum class Status : uint8_t { kUnfinished, kFinished, kFailed, kWaiting, kDamaged };
inline std::string name_of(Status status) {
  return std::array{"unfinished", "finished", "failed", "waiting",
                    "damaged"}[static_cast<size_t>(status)];
}

/// The run whose weights another began from.
struct InitRecord {
  std::string run;
  std::string checksum;  ///< of those weights
  int epochs = 0;        ///< that it had been trained for
  std::string data;      ///< what on, in words
};

/// summary.json. It is the first file of a run to be written, and the one that marks a folder as a
/// run's, so it holds the settings too.
struct Summary {
  Config config;
  DataOrigin data;
  Status status = Status::kUnfinished;
  std::string failure;
  /// Why a finished run's figures mean little, as for an untrained control. It is usually empty.
  std::string caution;
  int epochs_done = 0;
  /// The epochs behind its weights, fields and measurements, or 0 if it has none yet. A run that is
  /// being extended keeps its earlier result until the new one is written.
  int result_epochs = 0;
  std::vector<std::string> devices;     ///< each that has trained it
  std::vector<std::string> precisions;  ///< each that it was really trained in
  double training_seconds = 0;
  double analysis_seconds = 0;
  Measurements measurements;
  bool former = false;  ///< version 0.1.0 began it
  std::optional<InitRecord> init;

  [[nodiscard]] bool finished() const { return status == Status::kFinished; }
  [[nodiscard]] std::string precision() const {
    return precisions.empty() ? "" : precisions.back();
  }
};

nlohmann::ordered_json summary_to_json(const Summary& summary);
/// `source` is for messages.
Summary summary_from_json(const nlohmann::ordered_json& json, const std::string& source);

void write_summary(const RunFolder& folder, const Summary& summary);

/// Throws InputError if there is no run, or it is damaged or from a newer format.
Summary read_summary(const RunFolder& folder);

/// Also throws InputError if the run has no result yet.
Summary read_finished_summary(const RunFolder& folder);

/// The command that continues the run, or rebuilds its results.
std::string resume_command(const RunFolder& folder);

}  // namespace evs
