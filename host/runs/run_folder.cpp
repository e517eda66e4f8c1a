#include "host/runs/run_folder.h"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "evs/error.h"
#include "host/base/hash.h"
#include "host/data/ready_patches.h"
#include "host/io/csv.h"
#include "host/io/json.h"
#include "host/io/npy.h"
#include "host/models/model_type.h"
#include "host/runs/config_file.h"

namespace evs {
namespace {

constexpr const char* kCheckpoint = "checkpoint.safetensors";
constexpr const char* kWeights = "model.safetensors";
constexpr const char* kStart = "init.safetensors";
constexpr const char* kSample = "sample_patches.npy";
constexpr const char* kSyntheticNotice = "SYNTHETIC.txt";
constexpr const char* kHistory = "metrics";

std::map<std::string, std::string> metadata_for(const Config& config) {
  return {{"format_version", std::to_string(kFormatVersion)},
          {"model", config.text("model")},
          {"data", name_of(data_kind(config))}};
}

TensorFile read_checked(const fs::path& path) {
  TensorFile file = read_safetensors(path);
  if (file.metadata["checksum"] != checksum_of(file.tensors))
    throw InputError(path.string() + " is damaged: its contents do not match their checksum");
  return file;
}

/// Fields or patches as [count, ..., n, n], or their like on channels as [count, channels].
Array read_rows(const fs::path& path) {
  Array rows = read_npy(path);
  if (rows.shape.size() == 2 ||
      (rows.shape.size() > 2 && rows.shape.end()[-2] == rows.shape.back()))
    return rows;
  throw InputError(fmt::format("{} has the shape {}, which no run writes", path.string(),
                               format_shape(rows.shape)));
}

/// The stems of a folder's .npy files, in order. A copy from a Mac may have hidden ones beside
/// them.
std::vector<std::string> arrays_in(const fs::path& folder) {
  std::vector<std::string> stems;
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder, none)) {
    const std::string stem = entry.path().stem().string();
    if (entry.path().extension() == ".npy" && !stem.starts_with('.')) stems.push_back(stem);
  }
  std::ranges::sort(stems);
  return stems;
}

void write_checked(const fs::path& path, const Config& config, Tensors weights) {
  TensorFile file{std::move(weights), metadata_for(config)};
  file.metadata["checksum"] = checksum_of(file.tensors);
  write_safetensors(path, file);
}

}  // namespace

std::string checksum_of(const Tensors& tensors) {
  std::vector<std::string_view> parts;
  for (const auto& [name, tensor] : tensors)
    parts.insert(parts.end(), {name, bytes_of(tensor.values)});
  return hash_of(parts);
}

Table metrics_table(const Config& config, const Array& history) {
  Table table{metrics_of(config), {}};
  table.columns.insert(table.columns.begin(), "epoch");
  table.columns.emplace_back("data");
  for (int epoch = 0; epoch < history.rows(); ++epoch) {
    auto& row = table.rows.emplace_back(1, epoch + 1.0);
    for (const double value : history.row(epoch)) row.emplace_back(value);
    row.emplace_back(name_of(data_kind(config)));
  }
  return table;
}

void require_known_format(int version, const std::string& source) {
  if (version <= kFormatVersion) return;
  throw InputError(
      fmt::format("{} has format version {}, and this evs_cuda reads up to {}: upgrade it", source,
                  version, kFormatVersion));
}

bool RunFolder::holds_run() const {
  std::error_code unreachable;
  return fs::exists(summary_file(), unreachable);
}

bool RunFolder::is_ours() const {
  std::error_code unreachable;
  return holds_run() && std::ranges::any_of(std::array{".lock", kSample, kCheckpoint, kWeights},
                                            [&](const char* name) {
                                              return fs::exists(path_ / name, unreachable);
                                            });
}

void RunFolder::require_unused() const {
  if (holds_run()) {
    throw InputError(path_.string() +
                     " already holds a run: add --resume to continue it, or choose another --out");
  }
  require_absent(path_, {"config.json", "metrics.csv", kWeights, kCheckpoint, kSample, "fields",
                         "snapshots", "units.csv", "figures", "probes", "report.html", "runs",
                         "source", "sweep.json", kStart, kSyntheticNotice});
}

void RunFolder::write_config(const Config& config) const {
  write_json(path_ / "config.json", config_to_json(config));
  if (data_kind(config) != DataKind::kSynthetic) return;
  write_file(path_ / kSyntheticNotice,
             "Everything in this folder was learned from synthetic images of " +
                 config.text("data.built_in") +
                 ",\n"
                 "not from natural scenes. Give --data to train on photographs.\n");
}

std::optional<Config> RunFolder::read_config() const {
  try {
    Config config = config_from_json(read_json(path_ / "config.json"), path_ / "config.json");
    forget_preparation(config);
    return config;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void RunFolder::write_checkpoint(const Config& config, const Checkpoint& checkpoint) const {
  TensorFile file{checkpoint.state, metadata_for(config)};
  file.tensors[kHistory] = checkpoint.history;
  file.metadata["metrics"] = fmt::to_string(fmt::join(metrics_of(config), ","));
  file.metadata["checksum"] = checksum_of(file.tensors);
  write_safetensors(path_ / kCheckpoint, file);
  write_metrics(config, checkpoint.history);
}

std::optional<Checkpoint> RunFolder::read_checkpoint(const Config& config) const {
  const fs::path path = path_ / kCheckpoint;
  if (!fs::exists(path)) return std::nullopt;
  TensorFile file = read_checked(path);
  Array history = std::move(file.tensors[kHistory]);
  if (history.cols() != std::ssize(metrics_of(config)) ||
      history.rows() > EpochSettings{config}.epochs) {
    throw InputError(path.string() + " belongs to a run with other settings");
  }
  file.tensors.erase(kHistory);
  return Checkpoint{std::move(file.tensors), std::move(history)};
}

void RunFolder::write_metrics(const Config& config, const Array& history) const {
  write_file(path_ / "metrics.csv", to_csv(metrics_table(config, history)));
}

Array RunFolder::read_metrics(const Config& config) const {
  const auto columns = std::ssize(metrics_of(config));
  Array history({0, columns});
  std::ifstream file(path_ / "metrics.csv");
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    std::istringstream cells(line);
    std::string cell;
    for (int column = -1; column < columns; ++column) {  // the epoch comes first
      if (!std::getline(cells, cell, ',')) cell.clear();
      if (column >= 0)
        history.values.push_back(cell.empty() ? NAN : std::strtof(cell.c_str(), nullptr));
    }
    ++history.shape[0];
  }
  return history;
}

Array RunFolder::read_history(const Config& config) const {
  try {
    if (auto checkpoint = read_checkpoint(config)) return std::move(checkpoint->history);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): only resuming needs it whole
  }
  return read_metrics(config);
}

void RunFolder::require_results(const Config& config) const {
  std::ignore = read_weights();
  std::ignore = read_sample();
  for (const LayerInfo& layer : layers_of(config)) {
    if (!layer.fields.empty()) std::ignore = read_fields(layer.fields);
  }
  for (const char* name : {"config.json", "metrics.csv", "units.csv", "report.html", "figures"}) {
    if (!fs::exists(path_ / name)) throw InputError((path_ / name).string() + " is missing");
  }
  if (input_shape(config).is_image() && !fs::exists(path_ / "probes"))
    throw InputError((path_ / "probes").string() + " is missing");
}

bool RunFolder::has_checkpoint() const { return fs::exists(path_ / kCheckpoint); }

bool RunFolder::has_whole_results(const Config& config) const {
  try {
    require_results(config);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void RunFolder::write_weights(const Config& config, Tensors weights) const {
  write_checked(path_ / kWeights, config, std::move(weights));
}

void RunFolder::write_start(const Config& config, Tensors weights) const {
  write_checked(path_ / kStart, config, std::move(weights));
}

Tensors RunFolder::read_start() const {
  return fs::exists(path_ / kStart) ? read_checked(path_ / kStart).tensors : Tensors{};
}

Tensors RunFolder::read_weights() const {
  const fs::path path = path_ / kWeights;
  TensorFile file = read_safetensors(path);
  for (const auto& [name, tensor] : file.tensors) {
    if (!tensor.finite())
      throw InputError(fmt::format("{} is damaged: {} is not finite", path.string(), name));
  }
  // A file that another program saved, with none of our metadata, is taken as it is.
  const bool sound =
      file.metadata.contains("checksum")
          ? file.metadata["checksum"] == checksum_of(file.tensors)
          : !file.metadata.contains("format_version") || agrees_with_checkpoint(file.tensors);
  if (!sound)
    throw InputError(path.string() + " is damaged: its weights are not those that were saved");
  return std::move(file.tensors);
}

/// Version 0.1.0 gave only the checkpoint a checksum. It holds the same weights, unless the
/// run has been extended since.
bool RunFolder::agrees_with_checkpoint(const Tensors& weights) const {
  Tensors state;
  try {
    state = read_checked(path_ / kCheckpoint).tensors;
  } catch (const InputError&) {
    return true;  // there is nothing to compare them with
  }
  const Json summary = read_json(summary_file());
  if (summary.value("status", "") != "finished") return true;
  return std::ranges::all_of(weights,
                             [&](const auto& entry) { return state[entry.first] == entry.second; });
}

void RunFolder::write_fields(const std::vector<LayerFields>& layers) const {
  fs::create_directories(path_ / "fields");
  for (const auto& [layer, fields] : layers) write_npy(path_ / "fields" / (layer + ".npy"), fields);
}

bool RunFolder::has_fields(const std::string& layer) const {
  return fs::exists(path_ / "fields" / (layer + ".npy"));
}

Array RunFolder::read_fields(const std::string& layer) const {
  return read_rows(path_ / "fields" / (layer + ".npy"));
}

void RunFolder::write_snapshot(int epoch, const std::vector<LayerFields>& layers) const {
  fs::create_directories(path_ / "snapshots");
  for (const auto& [layer, fields] : layers) {
    write_npy(path_ / "snapshots" / fmt::format("{}-{}.npy", layer, epoch), fields);
  }
}

Snapshots RunFolder::read_snapshots() const {
  Snapshots snapshots;
  for (const std::string& stem : arrays_in(path_ / "snapshots")) {
    const std::string layer = stem.substr(0, stem.rfind('-'));
    const auto epoch = static_cast<int>(std::strtol(&stem[stem.rfind('-') + 1], nullptr, 10));
    if (stem == fmt::format("{}-{}", layer, epoch))
      snapshots[epoch].push_back({layer, read_rows(path_ / "snapshots" / (stem + ".npy"))});
  }
  return snapshots;
}

void RunFolder::write_sample(const Array& sample) const { write_npy(path_ / kSample, sample); }

Array RunFolder::read_sample() const { return read_rows(path_ / kSample); }

}  // namespace evs
