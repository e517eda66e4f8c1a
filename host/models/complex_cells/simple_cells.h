#pragma once

#include "host/models/model_type.h"

namespace evs::models {

/// A source's last layer that has fields and pools nothing.
std::string simple_layer(const Config& config);

/// Ready patches do not say how they were prepared. So this throws InputError if the source learned
/// from such, and the data is plainly on another scale.
void require_like_scale(const Dataset& data, const Model& source);

/// A source's responses to all samples. The settings do not say how wide it is, so this allows for
/// 512 cells.
inline double bytes_of_responses(const Config& config) {
  const DataSettings data{config};
  return sizeof(float) * 512.0 * (data.patches + data.validation_patches);
}

/// The control for any pooling: each cell keeps its own weights, but on simple cells drawn at
/// random.
Array shuffled_pooling(Array pooling, const Config& config);

/// That layer of a source, as firing rates. A unit that responds
/// with either sign becomes two cells, one for each.
class SimpleCells {
 public:
  /// The back end and the source must outlive it.
  SimpleCells(Backend& backend, const Model& source, const EncoderOptions& options = {});

  [[nodiscard]] int count() const { return signs_ * units_; }
  [[nodiscard]] Array respond(const Array& patches) const;
  /// Adds what respond() does to a circuit, and returns its last node.
  int trace(Circuit& circuit, int input) const;
  /// [sequences, cells]: the mean over each sequence's frames.
  [[nodiscard]] Array mean_responses(const SharedArray& sequences, const InputShape& shape) const;

 private:
  const Model& source_;
  std::string layer_;
  Responder respond_;
  Responder signed_;  ///< only beside one that gives firing rates, for units of either sign
  int units_ = 0;
  int signs_ = 1;
};

/// The fields of those cells, given their count.
Array simple_fields(const Model& source, int count);

}  // namespace evs::models
