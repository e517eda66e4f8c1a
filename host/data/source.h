#pragma once

#include <list>

#include "host/data/contents.h"

namespace evs {

/// What --data named.
class DataSource {
 public:
  DataSource() = default;
  /// Throws InputError for a path that cannot be opened. The defaults are those of the run or
  /// sweep.
  explicit DataSource(const std::vector<std::string>& paths,
                      Defaults defaults = Defaults::kCurrent);

  /// As given, made absolute.
  [[nodiscard]] const std::vector<std::string>& paths() const { return absolute_; }
  [[nodiscard]] bool as_formerly() const { return as_formerly_; }
  /// The runs of a sweep may read the files in different ways. Each way is looked into once.
  [[nodiscard]] const Contents& contents(const Config& config) const;

 private:
  struct Known {
    std::mutex mutex;
    std::list<std::pair<Reading, Contents>> ways;
  };
  std::vector<std::string> given_;
  std::vector<std::string> absolute_;
  bool as_formerly_ = false;
  std::shared_ptr<Known> known_ = std::make_shared<Known>();
};

inline std::string kind_for(const Config& config, const DataSource& source) {
  return source.contents(config).kind;
}

/// Records the source in the settings. Ready patches also decide their own size and counts.
void adapt_to_source(Config& config, const DataSource& source);

}  // namespace evs
