#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "host/runs/sweep/overview.h"

namespace evs {

/// Writes a sweep's tables and page from its runs as they stand. Returns a few sentences on them.
std::string gather_results(const SweepFolder& folder, const OverviewOptions& options);

/// Gathers a running sweep in the background: at once, and again whenever runs have ended. It rests
/// long enough in between to take at most a tenth of one core.
class FreshPage {
 public:
  FreshPage(SweepFolder folder, std::vector<std::string> plots);

  void run_has_ended();

 private:
  void keep_fresh(const std::stop_token& stop);

  SweepFolder folder_;
  OverviewOptions options_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool stale_ = true;
  std::jthread thread_;  // last, since it uses the rest
};

}  // namespace evs
