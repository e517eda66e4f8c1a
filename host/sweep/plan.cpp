#include "host/sweep/plan.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/config/resolve.h"
#include "host/io/hash.h"
#include "host/models/model.h"
#include "host/models/precision.h"
#include "host/train/open_run.h"
#include "host/train/source.h"

namespace evs {
namespace {

std::vector<Config> requested_grid(const TrainOptions& options, const SweepFolder& folder) {
  if (options.resume && options.configs.empty()) {
    if (const auto stored = folder.read_grid(); !stored.empty())
      return overridden_runs(stored, options.settings);
  }
  if (options.configs.empty() && options.settings.empty())
    throw InputError("give a grid: a JSON file, a preset or --set grid.KEY=A,B");
  return resolve_runs(read_request(options.configs, options.settings));
}

void require_fresh(const SweepPlan& plan, int shards) {
  const bool begun =
      std::ranges::any_of(plan.runs, [](auto& run) { return run.stored.has_value(); });
  if (!begun && (shards > 1 || !plan.folder.holds_sweep())) return;
  throw InputError(plan.folder.path().string() +
                   " already holds a sweep: add --resume to continue it, or choose another --out");
}

/// `first`, then those of `second` that it lacks.
std::vector<Config> joined(const std::vector<Config>& first, const std::vector<Config>& second) {
  std::vector<Config> all;
  std::set<std::string> seen;
  for (const auto* configs : {&first, &second}) {
    for (const Config& config : *configs) {
      if (seen.insert(hash_of({config.canonical()})).second) all.push_back(config);
    }
  }
  require_run_count(static_cast<double>(all.size()));
  return all;
}

/// One stored run is among them, so that other images are noticed even if every setting is new.
std::map<std::string, std::string> sample_data(const SweepPlan& plan, int threads,
                                               Observer& observer) {
  std::vector<const Config*> configs;
  configs.reserve(plan.grid.size() + 1);
  for (const Config& config : plan.grid) configs.push_back(&config);
  std::vector<Config> stored = plan.folder.read_grid();
  if (!stored.empty()) configs.push_back(&stored.front());
  std::map<std::string, std::string> hashes;
  for (const Config* config : configs) {
    const auto [entry, is_new] = hashes.try_emplace(data_key(*config));
    if (!is_new || config->text("data.source") != kind_for(*config, plan.source)) continue;
    const DataOrigin origin = load_dataset(*config, plan.source, threads).origin;
    entry->second = origin.hash;
    for (const std::string& note : origin.notes) observer.note("Note: " + note);
  }
  return hashes;
}

}  // namespace

SweepRequest read_sweep_request(const SweepOptions& options) {
  const TrainOptions& train = options.train;
  if (options.shard < 0 || options.shard >= options.shards) {
    throw InputError(fmt::format("there is no shard {} of {}: they are counted from 0",
                                 options.shard, options.shards));
  }
  const SweepFolder folder(train.out);
  folder.require_unused();
  std::vector<Config> grid = requested_grid(train, folder);
  const bool stored = folder.holds_sweep() && train.resume;
  const DataSource source = find_stored_data(
      train.data, stored ? folder.read_record().data_paths : std::vector<std::string>{});
  for (Config& config : grid) {
    if (config.has("source") && config.text("source").empty()) {
      throw InputError(
          "a sweep's complex cells share their simple cells: train those first, and --set "
          "source=RUN");
    }
    if (!train.configs.empty() || !train.settings.empty()) adopt_source(config);
    adapt_to_source(config, source);
    model_of(config).check(config);
  }
  return {folder, source, std::move(grid)};
}

SweepPlan plan_sweep(SweepRequest request, const SweepOptions& options,
                     const std::string& automatic) {
  const SweepFolder& folder = request.folder;
  SweepPlan plan{{folder, request.source, {}},
                 folder.holds_sweep() ? folder.read_record().auto_precision : automatic};
  for (Config& config : request.grid) settle_precision(config, plan.auto_precision);
  for (SweepRun& run : folder.find_runs(std::move(request.grid))) {
    const bool ours = std::ssize(plan.grid) % options.shards == options.shard;
    plan.grid.push_back(run.config);
    if (ours) plan.runs.push_back(std::move(run));
  }
  if (!options.train.resume) require_fresh(plan, options.shards);
  return plan;
}

void register_sweep(const SweepPlan& plan, int threads, Observer& observer) {
  const SweepFolder& folder = plan.folder;
  const auto hashes = sample_data(plan, threads, observer);
  make_writable_folder(folder.path());
  const FolderLock lock = FolderLock::wait_for(folder.path());
  folder.require_unused();
  SweepRecord record = folder.holds_sweep() ? folder.read_record()
                                            : SweepRecord{.auto_precision = plan.auto_precision};
  if (record.auto_precision != plan.auto_precision) {
    throw InputError(fmt::format(
        "another process has just begun the sweep in {}, in {}: give the command again to join it",
        folder.path().string(), record.auto_precision));
  }
  for (const auto& [key, hash] : hashes) {
    if (record.data_hashes.try_emplace(key, hash).first->second == hash && !hash.empty()) continue;
    throw InputError(
        fmt::format("the sweep in {} learned from other data: these patches differ from its own",
                    folder.path().string()));
  }
  const std::vector<Config> all = joined(plan.grid, folder.read_grid());
  record.data_paths = plan.source.paths;
  folder.write_record(record);
  folder.write_grid(all);
}

}  // namespace evs
