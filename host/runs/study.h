#pragma once

// The analysis of what is no run: filters, or anyone's model.

#include "host/engine/device.h"
#include "host/io/input.h"
#include "host/io/json.h"
#include "host/report/comparison.h"
#include "host/report/report.h"

namespace evs {

/// Stands for the data and the model of a probe, in tables.
constexpr const char* kProbed = "probed";

struct Study {
  Config settings;
  std::vector<std::string> inputs;  ///< what tells it from another: paths, or hashes of arrays
  LayerAnalyses analysis;
  Provenance provenance;
  std::vector<ComparedLayer> compared;
  std::vector<std::string> lines;  ///< for a terminal
};

/// `settings` are analysis.KEY=VALUE. It calls `accepted` with Study::inputs before the long work.
Study study_filters(const std::vector<Input>& inputs, const std::vector<std::string>& settings,
                    const Device& device,
                    const std::function<void(const std::vector<std::string>&)>& accepted = {});

/// Writes the report and analysis.json into a folder that has been claimed for its inputs.
void write_study(const fs::path& out, const Study& study);

/// All but its fields, and its run's name.
Json compared_to_json(const ComparedLayer& compared);
ComparedLayer compared_from_json(const Json& json, Array fields);

/// The layers of a folder that a probe wrote, or nothing if it is another kind of folder.
std::vector<ComparedLayer> read_probed_layers(const fs::path& folder);

}  // namespace evs
