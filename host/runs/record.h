#pragma once

// analysis.json, which marks a folder as the output of `analyze`, `compare` or a probe. Its
// inputs are absolute paths, or hashes of what was in memory.

#include "evs/config.h"
#include "evs/table.h"
#include "host/io/json.h"

namespace evs {

/// Takes the folder for an analysis of these inputs. Throws InputError if that would replace
/// anything but an earlier one of the same.
FolderLock claim_folder(const fs::path& out, const std::vector<std::string>& inputs);

/// `probed` is what `compare` needs of a model that it cannot run.
void write_record(const fs::path& out, const std::vector<std::string>& inputs,
                  const std::string& data, const Config& settings, const Measurements& measurements,
                  const Json& probed = {});

/// That part, or null if the folder has none.
Json read_probe_record(const fs::path& folder);

}  // namespace evs
