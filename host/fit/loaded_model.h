#pragma once

#include "host/analysis/analysis.h"
#include "host/models/model_type.h"

namespace evs {

using SpectraByLayer = std::map<std::string, FieldSpectra>;

/// Of the layers that the analysis looks at.
SpectraByLayer spectra_of(Backend& backend, const Model& model);

/// A model on a device. The model and the back end must outlive it.
class LoadedModel {
 public:
  /// Throws InputError if the model lacks a part.
  LoadedModel(const Model& model, Backend& backend);

  /// Throws InputError for a layer that it lacks, or inputs of another size.
  void require_input(const Array& inputs, const std::string& layer) const;
  [[nodiscard]] Array respond(const Array& inputs, const std::string& layer) const;

  /// Measures the layers that have fields. It finds any spectra that it is not given.
  [[nodiscard]] LayerAnalyses analyze(const AnalysisSettings& settings, int threads,
                                      const SpectraByLayer& spectra = {}) const;
  /// The first layer's responses to the sample, which are all that a model of signals has to show.
  [[nodiscard]] LayerActivity activity() const {
    return measure_activity(respond(model_.sample, model_.layers().front()));
  }

 private:
  const Model& model_;
  Backend& backend_;
  Responder respond_;
};

/// How inputs compare with those that a model learned from.
struct InputCheck {
  std::string difference;  ///< a sentence on how they plainly differ, or empty
  bool far_in_scale = false;
};

/// Takes inputs through the steps that the model's own went through after they left their array.
/// Patches that were cut from images have had every step done.
InputCheck prepare_inputs(Array& inputs, const Model& model);

}  // namespace evs
