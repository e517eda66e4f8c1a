#include "host/runs/sweep/plan.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/base/hash.h"
#include "host/config/schema.h"
#include "host/fit/settle.h"
#include "host/models/model_type.h"
#include "host/models/precision.h"
#include "host/runs/init_run.h"
#include "host/runs/resolve.h"
#include "host/runs/resume.h"
#include "host/runs/source_run.h"

namespace evs {
namespace {

std::vector<Config> requested_grid(const TrainOptions& options, const SweepFolder& folder,
                                   const Held& held) {
  if (options.resume && options.configs.empty()) {
    if (const auto stored = folder.read_grid(); !stored.empty())
      return overridden_runs(stored, options.settings);
  }
  if (options.configs.empty() && options.settings.empty())
    throw InputError("give a grid: a JSON file, a preset or --set grid.KEY=A,B");
  const Defaults defaults =
      folder.holds_sweep() ? folder.read_record().defaults : Defaults::kCurrent;
  return resolve_runs(request_of(options, held), defaults);
}

/// A command that is given twice joins its twin, and one that began no run may be given again.
void require_fresh(const SweepPlan& plan) {
  const bool begun =
      std::ranges::any_of(plan.runs, [](auto& run) { return run.status() != Status::kWaiting; });
  const std::vector<Config> stored = plan.folder.read_grid();
  const bool same = stored.empty() || stored == plan.grid;
  if (!begun && (same || plan.shards > 1)) return;
  if (same && FolderLock::is_attended(plan.folder.path())) return;
  throw InputError(plan.folder.path().string() +
                   " already holds a sweep: add --resume to continue it, or choose another --out");
}

/// The requested runs, then the stored ones that they do not stand for.
std::vector<Config> joined(const std::vector<Config>& requested,
                           const std::vector<Config>& stored) {
  const auto exact = [](const Config& config) { return hash_of({config.canonical()}); };
  std::set<std::string> known;
  for (const Config& config : stored) known.insert(exact(config));
  std::set<std::string> asked;
  std::multiset<std::string> successors;  // which differ from a stored run in how they are measured
  for (const Config& config : requested) {
    asked.insert(exact(config));
    if (!known.contains(exact(config))) successors.insert(hash_of({identity_of(config)}));
  }
  std::vector<Config> all = requested;
  for (const Config& config : stored) {
    if (!asked.insert(exact(config)).second) continue;
    const auto successor = successors.find(hash_of({identity_of(config)}));
    if (successor == successors.end()) {
      all.push_back(config);
    } else {
      successors.erase(successor);
    }
  }
  require_run_count(static_cast<double>(all.size()));
  return all;
}

/// The command that began a sweep in version 0.1.0 must still give its runs. That version refused
/// no setting, and dropped those that a file of patches or a source decides.
void settle_as_formerly(std::vector<Config>& grid, const std::vector<Config>& stored,
                        const Data& data, const KnownRuns& known) {
  for (Config& config : grid) {
    for (const Setting& setting : config.schema()) {
      if (config.given(setting.key) && !setting.added && setting.key != "source")
        config.set_origin(setting.key, Origin::kRecord);
    }
    settle({&config, 1}, data, source_finder(known));
    if (!takes_source(config)) continue;
    const auto twin = std::ranges::find_if(stored, [&](const Config& c) {
      return takes_source(c) && c.get("source") == config.get("source");
    });
    for (const Setting& setting : config.schema()) {
      if (twin != stored.end() && is_inherited(setting.key))
        config.replace(setting.key, twin->get(setting.key));
    }
  }
}

void require_same_data(const SweepFolder& folder, const std::string& stored,
                       const std::string& now) {
  if (stored == now && !now.empty()) return;
  throw InputError(
      fmt::format("the sweep in {} learned from other data: these patches differ from its own",
                  folder.path().string()));
}

/// One stored run is among them, so that other images are noticed even if every setting is new.
std::map<std::string, std::string> sample_data(const SweepPlan& plan, int threads,
                                               std::vector<std::string>& said) {
  std::vector<const Config*> configs;
  configs.reserve(plan.grid.size() + 1);
  for (const Config& config : plan.grid) configs.push_back(&config);
  std::vector<Config> stored = plan.folder.read_grid();
  if (!stored.empty()) configs.push_back(&stored.front());
  std::map<std::string, std::string> hashes;
  for (const Config* config : configs) {
    const auto [entry, is_new] = hashes.try_emplace(data_key(*config));
    if (!is_new || data_kind(*config) != plan.data.contents(*config).kind) continue;
    const DataOrigin origin = load_dataset(*config, plan.data, threads).origin;
    entry->second = origin.hash;
    for (const std::string& line : remarks(origin)) {
      if (!std::ranges::contains(said, line)) said.push_back(line);
    }
  }
  return hashes;
}

}  // namespace

SweepRequest read_sweep_request(const SweepOptions& options, const Held& held) {
  const TrainOptions& train = options.train;
  if (options.shard < 0 || options.shard >= options.shards) {
    throw InputError(fmt::format("there is no shard {} of {}: they are counted from 0",
                                 options.shard, options.shards));
  }
  const SweepFolder folder(train.out);
  folder.require_unused();
  if (folder.holds_sweep()) KnownRuns(held.runs).add_kept(folder.given_runs());
  std::vector<Config> grid = requested_grid(train, folder, held);
  const bool stored = folder.holds_sweep() && train.resume;
  const SweepRecord record = folder.holds_sweep() ? folder.read_record() : SweepRecord{};
  const Data data = folder.holds_sweep() && !held.data && (stored || !train.data.empty())
                        ? find_stored_data(train.data, record.data_paths, record.defaults)
                        : data_for_new_runs(train, held, grid);
  if (std::ranges::any_of(grid, [](auto& config) {
        return takes_source(config) && source_named_by(config).empty();
      })) {
    throw InputError(
        "a sweep's complex cells share their simple cells: train those first, and --set "
        "source=RUN");
  }
  if (train.configs.empty() && train.settings.empty()) {
    for (Config& config : grid) config.replace("data.source", name_of(data.contents(config).kind));
  } else if (record.defaults == Defaults::kFormer) {
    settle_as_formerly(grid, folder.read_grid(), data, held.runs);
  } else {
    settle(grid, data, source_finder(held.runs));
  }
  for (Config& config : grid) {
    model_of(config).check(config);
    if (!config.given("init") || InitSetting{config}.run.empty()) continue;
    config.replace("init", held.runs.full_name(InitSetting{config}.run));
    require_fitting_init(config, held.runs);
  }
  return {folder, data, std::move(grid), held.runs};
}

SweepPlan plan_sweep(SweepRequest request, const SweepOptions& options,
                     const std::string& automatic) {
  const SweepFolder& folder = request.folder;
  SweepPlan plan{{folder, request.data, {}, request.known},
                 folder.holds_sweep() ? folder.read_record().auto_precision : automatic,
                 options.shards};
  for (Config& config : request.grid) settle_precision(config, plan.auto_precision);
  for (SweepRun& run : folder.find_runs(std::move(request.grid))) {
    const bool ours = std::ssize(plan.grid) % options.shards == options.shard;
    plan.grid.push_back(run.config);
    if (!ours) continue;
    const RunFolder own = folder.run(run.name);
    run.lacks_results = run.status() == Status::kFinished && own.has_checkpoint() &&
                        !own.has_whole_results(run.config);
    plan.runs.push_back(std::move(run));
  }
  if (!options.train.resume) require_fresh(plan);
  return plan;
}

std::optional<FolderLock> register_sweep(const SweepPlan& plan, int shards, int threads,
                                         Observer& observer) {
  const SweepFolder& folder = plan.folder;
  std::vector<std::string> said;
  const auto hashes = sample_data(plan, threads, said);
  if (!folder.is_real()) {
    for (const std::string& line : said) observer.note(line);
    return std::nullopt;
  }
  make_writable_folder(folder.path());
  const FolderLock lock = FolderLock::wait_for(folder.path());
  if (shards > 1 && !lock.enforced()) {
    throw InputError(folder.path().string() +
                     " is on a file system without flock, which shards need to share it: choose "
                     "another --out, or run the sweep whole");
  }
  folder.require_unused();
  SweepRecord record = folder.holds_sweep() ? folder.read_record()
                                            : SweepRecord{.auto_precision = plan.auto_precision};
  if (record.auto_precision != plan.auto_precision) {
    throw InputError(fmt::format(
        "another process has just begun the sweep in {}, in {}: give the command again to join it",
        folder.path().string(), record.auto_precision));
  }
  for (const auto& [key, hash] : hashes)
    require_same_data(folder, record.data_hashes.try_emplace(key, hash).first->second, hash);
  // An earlier version may have filed the same patches under another key.
  for (const SweepRun& run : folder.find_runs(folder.read_grid())) {
    const auto found = hashes.find(data_key(run.config));
    if (run.stored && found != hashes.end())
      require_same_data(folder, run.stored->data.hash, found->second);
  }
  const std::vector<Config> all = joined(plan.grid, folder.read_grid());
  record.data_paths = plan.data.paths();
  FolderLock attendance = FolderLock::attend(folder.path());
  plan.known.keep(folder.given_runs());
  folder.write(record, all);
  for (const std::string& line : said) observer.note(line);
  return attendance;
}

}  // namespace evs
