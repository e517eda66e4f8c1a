#include "host/runs/known_runs.h"

namespace evs {
namespace {

constexpr const char* kInMemory = "in-memory-";

bool lies_in(const fs::path& folder, const Run& run) try {
  return !folder.empty() && RunFolder(folder).read_weights() == run.model->weights;
} catch (const InputError&) {
  return false;
}

}  // namespace

std::string KnownRuns::add(std::shared_ptr<const Run> run, const fs::path& folder) {
  std::string name = lies_in(folder, *run) ? fs::canonical(folder).string()
                                           : kInMemory + checksum_of(run->model->weights);
  const std::scoped_lock lock(state_->mutex);
  if (run->source) state_->in_memory[name + "/source"] = run->source;
  state_->in_memory[name] = std::move(run);
  return name;
}

void KnownRuns::keep(const fs::path& folder) const {
  const std::scoped_lock lock(state_->mutex);
  for (const auto& [name, run] : state_->in_memory) {
    const RunFolder copy(folder / name);
    if (!name.starts_with(kInMemory) || name.ends_with("/source") || copy.holds_run()) continue;
    if (run->source) write_result(copy.source(), *run->source);
    write_result(copy, *run);
  }
}

void KnownRuns::add_kept(const fs::path& folder) {
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(folder, none)) {
    if (const RunFolder copy(entry.path()); copy.holds_run())
      add(std::make_shared<const Run>(read_result(copy)));
  }
}

std::string KnownRuns::full_name(const std::string& name) const {
  const std::scoped_lock lock(state_->mutex);
  return state_->in_memory.contains(name) ? name
                                          : fs::weakly_canonical(fs::absolute(name)).string();
}

std::shared_ptr<const Run> KnownRuns::find(const std::string& name) const {
  const std::string key = full_name(name);
  const std::scoped_lock lock(state_->mutex);
  if (state_->in_memory.contains(key)) return state_->in_memory.at(key);
  if (name.starts_with(kInMemory) && !fs::exists(name))
    throw InputError(
        name + " was a run in memory, and had no folder: give that run again, as init or source");
  auto& run = state_->in_folders[key];
  if (!run) run = std::make_shared<const Run>(read_result(RunFolder(name)));
  return run;
}

}  // namespace evs
