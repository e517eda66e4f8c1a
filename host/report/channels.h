#pragma once

#include "host/analysis/probes.h"
#include "host/report/report.h"

namespace evs {

/// For a model of data that is not images, whose filters ([units, channels]) have no shape to
/// measure. Writes units.csv, figures/ and report.html.
void write_channels_report(const fs::path& folder, const std::string& layer, const Array& filters,
                           const LayerActivity& activity, const Provenance& provenance);

}  // namespace evs
