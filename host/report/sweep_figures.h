#pragma once

#include "host/report/page.h"
#include "host/report/sweep_results.h"

namespace evs {

/// One measurement against the setting that moves it most, and against the two that do as a heat
/// map. If it was `asked` for, it is also plotted against each other setting.
void add_sweep_plots(Page& page, const SweepResultSet& results, const std::string& name,
                     bool asked);

/// The chooser's data for these measurements. It starts at `first`.
Json chooser_data(const SweepResultSet& results, const std::vector<std::string>& names,
                  const std::string& first);

}  // namespace evs
