#pragma once

// An analysis in words and small tables.

#include "host/analysis/analysis.h"
#include "host/io/csv.h"

namespace evs {

/// One sentence.
std::string finding(const LayerAnalyses& analysis);

/// For a terminal: a line for each layer and for each pair.
std::vector<std::string> summary_lines(const LayerAnalyses& analysis);

/// A sentence for each layer of which a quarter is dead, or that gratings hardly drive.
std::vector<std::string> troubles_of(const LayerAnalyses& analysis);

/// The few figures that a page opens with, in words.
Table key_figures(const LayerAnalyses& analysis);

/// A row for each of a layer's measurements, and a column for each layer.
Table layers_table(const LayerAnalyses& analysis);
Table distances_table(const LayerAnalyses& analysis);

}  // namespace evs
