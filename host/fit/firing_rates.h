#pragma once

#include "host/models/model_type.h"

namespace evs {

/// A model's rectified responses, averaged over draws of its noise. The draws come in opposite
/// pairs and are the same for every stimulus, so a few of them give smooth tuning curves.
class FiringRates {
 public:
  /// The model and the back end must outlive it.
  FiringRates(const Model& model, Backend& backend, int draws);
  FiringRates(const FiringRates&) = delete;
  FiringRates& operator=(const FiringRates&) = delete;

  Array respond(const Array& stimuli, const std::string& layer);

 private:
  /// Noise that is the same for every stimulus is a change of the biases.
  struct Draw {
    Array on_pixels;
    Tensors biases;
  };

  std::vector<Draw> draws_;
  Tensors biases_;  ///< those that the responder has now
  Responder respond_;
};

}  // namespace evs
