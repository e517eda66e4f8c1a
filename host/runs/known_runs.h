#pragma once

#include <mutex>

#include "host/runs/run.h"

namespace evs {

/// The finished runs that the settings `init` and `source` name: folders, and runs that a program
/// holds in memory. Copies share them, and any thread may ask.
class KnownRuns {
 public:
  /// Returns the text that names it in a setting. That is its folder, if it has one and is still
  /// there.
  std::string add(std::shared_ptr<const Run> run, const fs::path& folder = {});

  /// Writes those that are only in memory into a folder, from which add_kept() takes them again.
  void keep(const fs::path& folder) const;
  void add_kept(const fs::path& folder);

  /// Each folder is read once. Throws InputError if it holds no result.
  [[nodiscard]] std::shared_ptr<const Run> find(const std::string& name) const;
  /// As a run records it, which for a folder is its absolute path.
  [[nodiscard]] std::string full_name(const std::string& name) const;

 private:
  struct State {
    std::mutex mutex;
    std::map<std::string, std::shared_ptr<const Run>> in_memory;
    std::map<std::string, std::shared_ptr<const Run>> in_folders;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace evs
