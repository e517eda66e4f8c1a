#pragma once

#include "host/analysis/analysis.h"
#include "host/io/files.h"

namespace evs {

/// The start of the names of a layer's files: its name, with `_` for what is not a letter or digit.
std::string file_stem(const std::string& layer);

/// The averages, tuning curves and activation histograms of every unit, as .npy files.
void write_probe_files(const fs::path& folder, const LayerAnalysis& layer);

}  // namespace evs
