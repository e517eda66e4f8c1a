#pragma once

#include <memory>

#include "host/engine/device.h"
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

/// These throw FolderInUse if another process has the folder.
std::shared_ptr<OpenRun> open_stored(const RunFolder& folder);
std::shared_ptr<OpenRun> open_new(const RunFolder& folder, const Config& config,
                                  const Dataset& data);

std::shared_ptr<OpenRun> open_stored_or_new(const RunFolder& folder, const Config& config,
                                            const Dataset& data);

/// The data at `paths` or, if there are none, where the stored run found it.
DataSource find_stored_data(const std::vector<std::string>& paths,
                            const std::vector<std::string>& stored, Defaults defaults);

/// The stored settings with the request's laid over them. Throws InputError for any change that
/// would make the result differ from a run that had those settings from the start.
Config resumed_config(const Summary& summary, const Request& request, const DataSource& source);

/// Readies a run, new or stored, for training on `data`: checks that a stored one had the same
/// data, reads its checkpoint, and only then writes its settings.
void begin_training(OpenRun& run, const Config& config, const Dataset& data,
                    const std::string& device, Precision precision);

}  // namespace evs
