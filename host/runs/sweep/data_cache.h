#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "host/models/resident_data.h"
#include "host/runs/sweep/sweep_folder.h"

namespace evs {

/// Keeps one copy of each set of patches on the host and one on each device, while any cohort uses
/// it.
class DataCache {
 public:
  struct Entry {
    Entry(Backend& backend, std::shared_ptr<const Dataset> patches)
        : host(std::move(patches)), resident(backend, *host) {}

    std::shared_ptr<const Dataset> host;
    ResidentData resident;
  };

  DataCache(DataSource source, int threads) : source_(std::move(source)), threads_(threads) {}

  std::shared_ptr<const Entry> get(const Config& config, const std::string& device,
                                   Backend& backend) {
    const std::scoped_lock lock(mutex_);
    const std::string key = data_key(config);
    auto entry = on_devices_[device + key].lock();
    if (entry) return entry;
    auto patches = on_host_[key].lock();
    if (!patches)
      patches = std::make_shared<const Dataset>(load_dataset(config, source_, threads_));
    on_host_[key] = patches;
    on_devices_[device + key] = entry = std::make_shared<const Entry>(backend, patches);
    return entry;
  }

 private:
  DataSource source_;
  int threads_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<const Dataset>> on_host_;
  std::map<std::string, std::weak_ptr<const Entry>> on_devices_;
};

}  // namespace evs
