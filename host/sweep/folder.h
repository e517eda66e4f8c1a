#pragma once

// The files of a sweep. Several processes may share them, each holding the folder's lock briefly.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "host/run/summary.h"

namespace evs {

struct SweepRun {
  std::string name;
  Config config;
  std::optional<Summary> stored;  ///< empty if it has not begun

  [[nodiscard]] std::string status() const { return stored ? stored->status : "waiting"; }
  [[nodiscard]] double measured(const std::string& measurement_name) const {
    return stored ? measurement(stored->measurements, measurement_name) : NAN;
  }
  [[nodiscard]] bool is_over() const { return status() == "finished" || status() == "failed"; }
};

/// The model's label, then a hash of every setting.
std::string run_name(const Config& config);

/// sweep.json
struct SweepRecord {
  std::vector<std::string> data_paths;
  std::map<std::string, std::string> data_hashes;  ///< by data_key
  std::string auto_precision;  ///< what train.precision=auto stands for in this sweep
};

/// Equal for runs that have the same patches.
inline std::string data_key(const Config& config) { return config.canonical("data."); }

class SweepFolder {
 public:
  explicit SweepFolder(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] RunFolder run(const std::string& name) const {
    return RunFolder(path_ / "runs" / name);
  }
  [[nodiscard]] bool holds_sweep() const;
  /// Throws InputError if starting a sweep here would replace any file.
  void require_unused() const;

  /// Throws InputError if there is no sweep, or it is damaged or from a newer format.
  [[nodiscard]] SweepRecord read_record() const;
  void write_record(const SweepRecord& record) const;

  /// config.json lists every run that was ever asked of this folder.
  [[nodiscard]] std::vector<Config> read_grid() const;
  void write_grid(const std::vector<Config>& configs) const;

  /// Names each distinct configuration, and finds what is stored of it. A stored run keeps its
  /// name even if a later version, with more settings, would hash it otherwise.
  [[nodiscard]] std::vector<SweepRun> find_runs(std::vector<Config> configs) const;

 private:
  fs::path path_;
};

/// The keys whose value is not the same in every configuration, in the order of their schemas.
std::vector<std::string> varying_keys(const std::vector<Config>& configs);

}  // namespace evs
