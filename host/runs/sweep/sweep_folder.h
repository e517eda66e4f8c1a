#pragma once

// The files of a sweep. Several processes may share them, each holding the folder's lock briefly.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/config/schema.h"
#include "host/runs/summary.h"

namespace evs {

struct SweepRun {
  std::string name;
  Config config;
  std::optional<Summary> stored;  ///< empty if it has not begun, or if it is damaged
  std::string damage;             ///< why its summary cannot be read
  bool lacks_results = false;  ///< it finished, but its files must be rebuilt from the checkpoint

  [[nodiscard]] Status status() const {
    if (!damage.empty()) return Status::kDamaged;
    return stored ? stored->status : Status::kWaiting;
  }
  /// As it was measured, which may differ from what the grid now asks for.
  [[nodiscard]] const Config& settings() const { return stored ? stored->config : config; }
  [[nodiscard]] std::string precision() const { return stored ? stored->precision() : ""; }
  [[nodiscard]] std::string failure() const { return stored ? stored->failure : damage; }
  [[nodiscard]] double measured(const std::string& measurement_name) const {
    return stored ? measurement(stored->measurements, measurement_name) : NAN;
  }
  [[nodiscard]] bool is_over() const {
    return status() != Status::kWaiting && status() != Status::kUnfinished && !lacks_results;
  }
};

/// The model's label, then a hash of every setting.
std::string run_name(const Config& config);

/// "NAME (key=value, ...)", with those of the keys that the model has.
std::string name_with_settings(const std::string& name, const Config& config,
                               const std::vector<std::string>& keys);

/// sweep.json
struct SweepRecord {
  std::vector<std::string> data_paths;
  std::map<std::string, std::string> data_hashes;  ///< by data_key
  std::string auto_precision;  ///< what train.precision=auto stands for in this sweep
  Defaults defaults = Defaults::kCurrent;
};

/// One with an empty path stands for a sweep in memory, and holds nothing.
class SweepFolder {
 public:
  explicit SweepFolder(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] bool is_real() const { return !path_.empty(); }
  [[nodiscard]] RunFolder run(const std::string& name) const {
    return RunFolder(path_ / "runs" / name);
  }
  /// Where it keeps any `init` or `source` that had no folder, so that it can be resumed.
  [[nodiscard]] fs::path given_runs() const { return path_ / "given"; }
  [[nodiscard]] bool holds_sweep() const;
  /// Throws InputError if starting a sweep here would replace any file.
  void require_unused() const;

  /// Throws InputError if there is no sweep, or it is damaged or from a newer format.
  [[nodiscard]] SweepRecord read_record() const;
  /// Writes sweep.json and config.json. The first holds the grid too, so that a sweep exists from
  /// the moment that it does.
  void write(const SweepRecord& record, const std::vector<Config>& grid) const;

  /// Every run that was ever asked of this folder.
  [[nodiscard]] std::vector<Config> read_grid() const;

  /// Names each distinct configuration, and finds what is stored of it. A stored run keeps its
  /// name even if a later version, with more settings, would hash it otherwise, and it is found
  /// even if it was measured or checkpointed with other settings.
  [[nodiscard]] std::vector<SweepRun> find_runs(std::vector<Config> configs) const;

 private:
  fs::path path_;
};

}  // namespace evs
