#pragma once

// A sweep's runs as tables, one by one and pooled over seeds.

#include "host/report/sweep_results.h"
#include "host/runs/sweep/sweep_folder.h"

namespace evs {

/// The finished runs that differ only in their seeds.
struct SeedGroup {
  Config config;  ///< of the first
  std::vector<const Measurements*> runs;

  [[nodiscard]] Values values(const std::string& measurement_name) const;
};

std::vector<Config> configs_of(const std::vector<SweepRun>& runs);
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
/// long.csv: a row for each defined measurement of each run, with the settings that vary.
Table long_table(const std::vector<SweepRun>& runs);

}  // namespace evs
