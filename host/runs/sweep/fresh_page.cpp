#include "host/runs/sweep/fresh_page.h"

#include "host/base/stopwatch.h"

namespace evs {

std::string gather_results(const SweepFolder& folder, const OverviewOptions& options) {
  std::ignore = folder.read_record();  // says what is wrong before a lock file is made
  const FolderLock lock = FolderLock::wait_for(folder.path());
  const std::vector<Config> grid = folder.read_grid();
  if (!grid.empty()) require_measurements(options.plots, grid);
  return write_sweep_results(folder, folder.find_runs(grid), options);
}

FreshPage::FreshPage(SweepFolder folder, std::vector<std::string> plots)
    : folder_(std::move(folder)), options_{std::move(plots), /*running=*/true} {
  if (folder_.is_real()) thread_ = std::jthread(std::bind_front(&FreshPage::keep_fresh, this));
}

void FreshPage::run_has_ended() {
  const std::scoped_lock lock(mutex_);
  stale_ = true;
  changed_.notify_one();
}

void FreshPage::keep_fresh(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return stale_; }) && !stop.stop_requested()) {
    stale_ = false;
    lock.unlock();
    const Stopwatch stopwatch;
    try {
      gather_results(folder_, options_);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
      // The sweep's last gathering reports it.
    }
    const std::chrono::duration<double> rest(std::max(1.0, 10 * stopwatch.seconds()));
    lock.lock();
    changed_.wait_for(lock, stop, rest, [] { return false; });
  }
}

}  // namespace evs
