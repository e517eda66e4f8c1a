#pragma once

// The files of a run. docs/files.md describes them for users.

#include <optional>
#include <string>
#include <vector>

#include "evs/fit.h"
#include "evs/table.h"
#include "host/data/dataset.h"
#include "host/io/files.h"
#include "host/io/safetensors.h"

namespace evs {

/// Raised when a stored run needs a migration to open. Newer runs are refused.
constexpr int kFormatVersion = 1;

/// Runs and sweeps that this version began keep its defaults and its leniency.
constexpr const char* kFirstRelease = "0.1.0";

/// Throws InputError, naming `source`, for a version newer than this program's.
void require_known_format(int version, const std::string& source);

std::string checksum_of(const Tensors& tensors);

/// The fields after some epochs, by epoch.
using Snapshots = std::map<int, std::vector<LayerFields>>;

/// metrics.csv
Table metrics_table(const Config& config, const Array& history);

class RunFolder {
 public:
  explicit RunFolder(fs::path path) : path_(std::move(path)) {}

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path summary_file() const { return path_ / "summary.json"; }
  /// Where it keeps the run that it is built on.
  [[nodiscard]] RunFolder source() const { return RunFolder(path_ / "source"); }
  [[nodiscard]] bool holds_run() const;
  /// Whether it surely holds a run, and not some other program's summary.json.
  [[nodiscard]] bool is_ours() const;
  [[nodiscard]] bool has_checkpoint() const;
  /// Whether all that a finished run should have is there, with its weights and arrays readable.
  [[nodiscard]] bool has_whole_results(const Config& config) const;
  /// Throws InputError if starting a run here would replace any file.
  void require_unused() const;

  /// config.json, and the notice that marks a synthetic run.
  void write_config(const Config& config) const;

  /// Empty if config.json is missing or damaged. The summary is the usual way to the settings.
  [[nodiscard]] std::optional<Config> read_config() const;

  /// Also rewrites metrics.csv.
  void write_checkpoint(const Config& config, const Checkpoint& checkpoint) const;
  /// Empty before the first one. Throws InputError if it is damaged or from other settings.
  [[nodiscard]] std::optional<Checkpoint> read_checkpoint(const Config& config) const;

  void write_metrics(const Config& config, const Array& history) const;
  /// [epochs, metrics], from the checkpoint or else from metrics.csv. It may have no rows.
  [[nodiscard]] Array read_history(const Config& config) const;

  void write_weights(const Config& config, Tensors weights) const;
  /// Throws InputError if they are damaged.
  [[nodiscard]] Tensors read_weights() const;

  /// Its copy of the weights that `init` named. They are empty if it has none.
  void write_start(const Config& config, Tensors weights) const;
  [[nodiscard]] Tensors read_start() const;

  void write_fields(const std::vector<LayerFields>& layers) const;
  [[nodiscard]] bool has_fields(const std::string& layer) const;
  [[nodiscard]] Array read_fields(const std::string& layer) const;

  void write_snapshot(int epoch, const std::vector<LayerFields>& layers) const;
  [[nodiscard]] Snapshots read_snapshots() const;

  /// A few validation patches, which let a stored run be probed without its images.
  void write_sample(const Array& sample) const;
  [[nodiscard]] Array read_sample() const;

 private:
  [[nodiscard]] Array read_metrics(const Config& config) const;
  [[nodiscard]] bool agrees_with_checkpoint(const Tensors& weights) const;
  void require_results(const Config& config) const;

  fs::path path_;
};

}  // namespace evs
