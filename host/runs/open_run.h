#pragma once

#include <memory>

#include "host/runs/request.h"
#include "host/runs/summary.h"

namespace evs {

/// A run that this process is working on. No other process can, until it is destroyed.
struct OpenRun {
  RunFolder folder;
  FolderLock lock;
  Summary summary;
  /// Where to start. Training takes it, and it is empty for a new run.
  std::optional<Checkpoint> checkpoint;

  [[nodiscard]] int first_epoch() const { return checkpoint ? checkpoint->epochs_done() : 0; }
};

using RunHandle = std::shared_ptr<OpenRun>;

/// These throw FolderInUse if another process has the folder.
RunHandle open_stored(const RunFolder& folder);
/// A run that is there already is an InputError, unless it `may_exist`.
RunHandle open_run(const RunFolder& folder, const Config& config, const Dataset& data,
                   bool may_exist);

/// The data at `paths` or, if there are none, where the stored run found it.
Data find_stored_data(const std::vector<std::string>& paths, const std::vector<std::string>& stored,
                      Defaults defaults);

/// The stored settings with the request's laid over them. Throws InputError for any change that
/// would make the result differ from a run that had those settings from the start.
Config resumed_config(const Summary& summary, const Request& request, const Data& source);

}  // namespace evs
