#pragma once

#include "evs/model.h"
#include "host/analysis/information.h"
#include "host/data/dataset.h"

namespace evs {

/// Whether it has noise of its own, without which its information has no bound.
bool has_noisy_stage(const Model& model);

/// What Model::information holds, from about 40,000 of the patches that it learned from.
Measurements measure_information(const Model& model, const Dataset& data, Backend& backend);

/// Those figures among all of a run's measurements.
Measurements information_among(Measurements measurements);
Information information_of(const Model& model, const std::string& layer);

}  // namespace evs
