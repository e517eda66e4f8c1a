#pragma once

// What a stored run may go on with.

#include "host/runs/request.h"
#include "host/runs/summary.h"

namespace evs {

/// The data at `paths` or, if there are none, where the stored run found it.
Data find_stored_data(const std::vector<std::string>& paths, const std::vector<std::string>& stored,
                      Defaults defaults);

/// The stored settings with the request's laid over them. Throws InputError for any change that
/// would make the result differ from a run that had those settings from the start.
Config resumed_config(const Summary& summary, const Request& request, const Data& source);

}  // namespace evs
