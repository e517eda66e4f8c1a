#include "host/runs/init_run.h"

#include <ranges>
#include <set>

#include "host/data/ready_patches.h"
#include "host/fit/settle.h"
#include "host/models/model_type.h"
#include "host/runs/resume.h"

namespace evs {
namespace {

/// The one that is in force, or null.
const Assignment* last_of(const Branch& branch, std::string_view key) {
  const auto later_first = std::views::reverse(branch);
  const auto found = std::ranges::find(later_first, key, &Assignment::key);
  return found == later_first.end() ? nullptr : &*found;
}

/// Arrays in memory have no paths, and count as the same as any others.
bool has_same_data(const TrainOptions& options, const Held& held, const DataOrigin& earlier) {
  if (!held.data && options.data.empty()) return true;
  const auto real = [](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path));
  };
  return !earlier.synthetic() && std::ranges::equal(held.data ? held.data->paths() : options.data,
                                                    earlier.paths, {}, real, real);
}

/// Whether a setting says only how the earlier run's device or data happened to be.
bool describes_the_past(const Setting& setting, const Config& earlier, bool same_data) {
  constexpr std::array kOfFiles{
      "data.files",          "data.variable", "data.axes",   "data.whitened", "data.transfer",
      "data.whiten_patches", "data.all_rows", "data.motion", "data.built_in", "data.npy"};
  const std::string& key = setting.key;
  const bool ready = data_kind(earlier) == DataKind::kPatches;
  if (setting.role == Role::kFact || setting.role == Role::kMethod) return true;
  if (key == "data.whiten_patches" && !ready) return true;
  if (ready && (is_count(key) || key == "train.passes")) return !same_data;
  if (ready && key != "data.patch_size" && key != "data.frames" && is_decided_by_file(key))
    return true;
  return !same_data && std::ranges::contains(kOfFiles, key);
}

/// Whether the earlier value was chosen to suit a setting that the branch changes.
bool is_outdated(const std::string& key, const Branch& branch, const Config& earlier) {
  const auto changes = [&](const char* other) {
    const Assignment* given = last_of(branch, other);
    return given != nullptr && given->values != std::vector{earlier.get(other)};
  };
  if (key.starts_with("train.") && changes("train.schedule")) return key != "train.batch_size";
  return key == "train.passes" && (changes("data.patches") || changes("train.epochs"));
}

Branch laid_over_init(const Branch& branch, const std::string& name, const TrainOptions& options,
                      const Held& held) {
  const KnownRuns& known = held.runs;
  if (name.empty()) {
    Branch own = branch;
    own.push_back({"init", {name}, "", Origin::kDefault});
    return own;
  }
  const Config& earlier = known.find(name)->summary.config;
  const bool same_data = has_same_data(options, held, known.find(name)->summary.data);
  Branch all;
  for (const Setting& setting : earlier.schema()) {
    const bool anew = describes_the_past(setting, earlier, same_data) ||
                      is_outdated(setting.key, branch, earlier);
    all.push_back({setting.key,
                   {anew ? setting.initial : earlier.get(setting.key)},
                   name,
                   anew ? Origin::kDefault : Origin::kRecord});
  }
  // The weights mean nothing on other simple cells, and the run's copy is sure to be the same.
  if (takes_source(earlier))
    all.push_back({"source", {known.full_name(name) + "/source"}, name, Origin::kRecord});
  all.append_range(branch);
  all.push_back({"init", {known.full_name(name)}, "", last_of(branch, "init")->origin});
  return all;
}

}  // namespace

Request request_of(const TrainOptions& options, const Held& held) {
  const Request request = read_request(options.configs, options.settings);
  Request result;
  result.branches.clear();
  for (const Branch& branch : request.branches) {
    const Assignment* init = last_of(branch, "init");
    // A run's config.json has every setting already.
    const bool inherits = init != nullptr && init->origin != Origin::kRecord;
    if (!inherits) result.branches.push_back(branch);
    for (size_t i = 0; inherits && i < init->values.size(); ++i)
      result.branches.push_back(laid_over_init(
          branch, init->typed.empty() ? to_text(init->values[i]) : init->typed[i], options, held));
  }
  return result;
}

Data data_for_new_runs(const TrainOptions& options, const Held& held,
                       std::span<const Config> configs) {
  if (held.data) return *held.data;
  std::set<std::vector<std::string>> earlier;
  for (const Config& config : configs) {
    const std::string init = InitSetting{config}.run;
    if (!options.data.empty() || init.empty() || !config.given("init") ||
        config.given("data.built_in"))
      continue;
    const DataOrigin& origin = held.runs.find(init)->summary.data;
    if (origin.paths.empty() && !origin.synthetic())
      throw InputError(
          "the run that init names learned from arrays in memory, so give the data to go on with");
    earlier.insert(origin.paths);
  }
  if (earlier.size() > 1)
    throw InputError(
        "the runs that init names learned from different data, so give the data to go on with");
  return find_stored_data(options.data, earlier.empty() ? options.data : *earlier.begin(),
                          Defaults::kCurrent);
}

void require_fitting_init(const Config& config, const KnownRuns& known) {
  if (InitSetting{config}.run.empty()) return;
  const auto earlier = known.find(InitSetting{config}.run);
  require_same_network(config, earlier->summary.config);
  if (earlier->source &&
      (source_named_by(config).empty() ||
       known.find(source_named_by(config))->model->weights != earlier->source->model->weights))
    throw InputError(
        "the weights of init pool its own simple cells, so the run cannot have another source");
}

}  // namespace evs
