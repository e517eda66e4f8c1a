#pragma once

#include "host/engine/circuit.h"
#include "host/engine/learner.h"

namespace evs {

/// A trained model on a device, frozen. If its workspace draws noise, each batch gets new noise.
class Encoder {
 public:
  /// Any `replacements` must outlive it, and are loaded anew at each call.
  Encoder(std::unique_ptr<Workspace> workspace, std::unique_ptr<Learner> learner,
          const Tensors* replacements);

  /// [count, units] from [count, values].
  Array respond(const Array& inputs, const std::string& layer);

  /// Adds the layer to a circuit, and returns its node. It must be on the CPU, with batches of one
  /// row.
  int trace(Circuit& circuit, int input, const std::string& layer);

 private:
  std::unique_ptr<Workspace> w_;
  std::unique_ptr<Learner> learner_;
  const Tensors* replacements_;
  Layers layers_;
  Program program_;
  Program before_;  ///< these two draw the input's noise, and move on to the next batch's
  Program after_;
};

}  // namespace evs
