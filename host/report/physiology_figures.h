#pragma once

// The battery's results beside the macaque's, and the information at each stage.

#include "evs/table.h"
#include "host/analysis/analysis.h"
#include "host/report/plot.h"

namespace evs {

/// Each layer's similarity in the properties that make up its score, with the lines to judge it by.
Plot scorecard_plot(const LayerAnalyses& analysis);
Table scorecard_table(const LayerAnalyses& analysis);
/// The layers' histograms of one of macaque_properties(), over the macaque's.
Plot property_plot(const LayerAnalyses& analysis, size_t property);

/// The median of the units' responses, each over its own largest.
Plot contrast_response_plot(const LayerAnalyses& analysis);
Plot size_tuning_plot(const LayerAnalyses& analysis);

/// It has no rows if nothing was measured.
Table information_table(const LayerAnalyses& analysis);

}  // namespace evs
