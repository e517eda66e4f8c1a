#pragma once

#include <string>

#include "evs/model.h"
#include "evs/table.h"

namespace evs {

/// docs/measurements.md defines each name.
struct Analysis {
  Measurements measurements;  ///< of each layer and each pair, as in a run's summary.json
  Table units;                ///< a row for each unit, as in units.csv
};

/// Fits the model's fields and probes its responses, by its own analysis.* settings. A model of
/// signals has no fields to fit, and gets only the statistics of its units' responses.
Analysis analyze(const Model& model, const Compute& compute = {});

/// The same for filters of [units, n, n], as linear cells whose responses are rectified. Their
/// layer is called "filters".
Analysis analyze(const Array& filters, const Compute& compute = {});

}  // namespace evs
