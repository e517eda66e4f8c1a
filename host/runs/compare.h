#pragma once

#include "evs/train.h"
#include "host/io/filter_files.h"
#include "host/runs/run.h"
#include "host/runs/study.h"

namespace evs {

/// One thing to compare: a run or a study in memory, or else whatever `input` names.
struct Entrant {
  Input input;  ///< its name labels the others too
  std::shared_ptr<const Run> run;
  std::shared_ptr<const Study> study;
};

/// Measures them all with the same analysis.KEY=VALUE settings, but for what was probed, which
/// cannot be run again. It writes the table and the page unless `out` is empty.
std::vector<ComparedLayer> compare_all(const std::vector<Entrant>& entrants,
                                       const std::vector<std::string>& settings,
                                       const fs::path& out, const Compute& compute,
                                       Observer& observer);

ComparedLayer compared_filters(const FilterSet& set, const LayerAnalysis& layer);

/// The median size of the smallest change that moves a unit, from natural patches.
double smallest_change_of(const LayerAnalysis& layer, const Respond& respond, const Array& patches);

}  // namespace evs
