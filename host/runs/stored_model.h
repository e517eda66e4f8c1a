#pragma once

#include "host/analysis/analysis.h"
#include "host/models/model.h"
#include "host/runs/summary.h"

namespace evs {

/// A finished run, for another model to be built on.
std::unique_ptr<Source> read_source(const RunFolder& folder);

/// The copy of its source that a run holds, or null if its model has none.
std::unique_ptr<Source> own_source(const RunFolder& folder, const Config& config);

/// A trained run's model, on a device.
class StoredModel {
 public:
  StoredModel(RunFolder folder, Config config, Backend& backend);

  /// Throws InputError for a layer that it lacks, or inputs of another size.
  void require_input(const Array& inputs, const std::string& layer) const;
  [[nodiscard]] Array respond(const Array& inputs, const std::string& layer) const;

  /// The layers that have fields. They must not outlive the model.
  [[nodiscard]] std::vector<LayerInput> layer_inputs() const;

 private:
  RunFolder folder_;
  Config config_;
  Tensors weights_;
  std::unique_ptr<Source> source_;
  std::unique_ptr<Encoder> encoder_;
};

/// Throws InputError, listing the layers, if there is none of that name.
const LayerInfo& layer_named(const Config& config, const std::string& name);

}  // namespace evs
