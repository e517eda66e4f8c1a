#pragma once

// analysis.json, which marks a folder as the output of `analyze` or `compare`.

#include "evs/config.h"
#include "evs/table.h"
#include "host/io/files.h"

namespace evs {

/// Takes the folder for an analysis of these inputs. Throws InputError if that would replace
/// anything but an earlier one of the same.
FolderLock claim_folder(const fs::path& out, const std::vector<std::string>& inputs);

void write_record(const fs::path& out, const std::vector<std::string>& inputs,
                  const std::string& data, const Config& settings,
                  const Measurements& measurements);

}  // namespace evs
