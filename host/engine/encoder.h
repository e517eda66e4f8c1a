#pragma once

#include "host/engine/learner.h"

namespace evs {

/// A trained model on a device, frozen and free of noise.
class Encoder {
 public:
  Encoder(std::unique_ptr<Workspace> workspace, std::unique_ptr<Learner> learner)
      : w_(std::move(workspace)),
        learner_(std::move(learner)),
        program_(learner_->respond(layers_)) {}

  /// [count, units] from [count, values].
  Array respond(const Array& inputs, const std::string& layer);

 private:
  std::unique_ptr<Workspace> w_;
  std::unique_ptr<Learner> learner_;
  Layers layers_;
  Program program_;
};

}  // namespace evs
