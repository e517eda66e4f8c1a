#pragma once

// A sweep's runs as tables, one by one and pooled over seeds.

#include "host/report/bar_chart.h"
#include "host/runs/sweep/sweep_folder.h"

namespace evs {

std::vector<SeedGroup> group_by_seed(const std::vector<SweepRun>& runs);

/// Every name that any run has measured, in their own order.
std::vector<std::string> measurement_names(const std::vector<SweepRun>& runs);

/// A row for each run: its name and status, then these settings and measurements.
Table runs_table(const std::vector<SweepRun>& runs, const std::vector<std::string>& keys,
                 const std::vector<std::string>& measurements);

/// A row for each group: these settings, then each measurement's mean and standard deviation.
Table groups_table(const std::vector<SeedGroup>& groups, const std::vector<std::string>& keys,
                   const std::vector<std::string>& measurements);

/// results.csv and groups.csv, which have every setting and measurement.
Table results_table(const std::vector<SweepRun>& runs);
Table pooled_table(const std::vector<SweepRun>& runs);

}  // namespace evs
