#pragma once

#include "host/engine/circuit.h"
#include "host/engine/learner.h"
#include "host/engine/noise_average.h"

namespace evs {

/// A trained model on a device, frozen. If its workspace draws noise, each batch gets new noise.
class Encoder {
 public:
  /// With any draws, its responses are firing rates.
  Encoder(std::unique_ptr<Workspace> workspace, std::unique_ptr<Learner> learner,
          const NoiseDraws* draws);

  /// [count, units] from [count, values].
  Array respond(const Array& inputs, const std::string& layer);

  /// Adds the layer to a circuit, and returns its node. It must be on the CPU, with batches of one
  /// row.
  int trace(Circuit& circuit, int input, const std::string& layer);

 private:
  std::unique_ptr<Workspace> w_;
  std::unique_ptr<Learner> learner_;
  std::optional<NoiseAverage> average_;
  Layers layers_;
  Program program_;
  Program before_;  ///< these two draw the input's noise, and move on to the next batch's
  Program after_;
};

}  // namespace evs
