#pragma once

#include "host/analysis/analysis.h"
#include "host/models/model_type.h"

namespace evs {

/// A model on a device. The model and the back end must outlive it.
class LoadedModel {
 public:
  /// Throws InputError if the model lacks a part.
  LoadedModel(const Model& model, Backend& backend, const EncoderOptions& options = {});

  /// Throws InputError unless it takes inputs of that many values.
  void require_size(int values) const;
  [[nodiscard]] Array respond(const Array& inputs, const std::string& layer) const;

  /// Measures the layers that have fields. It calls any `await_information` before it reads the
  /// model's information, which it does last.
  [[nodiscard]] LayerAnalyses analyze(const AnalysisSettings& settings, int threads,
                                      const std::function<void()>& await_information = {}) const;
  /// The first layer's responses to the sample, which are all that a model of signals has to show.
  [[nodiscard]] LayerActivity activity() const {
    return measure_activity(respond(model_.sample, model_.layers().front()));
  }

 private:
  const Model& model_;
  Backend& backend_;
  Responder respond_;
};

}  // namespace evs
