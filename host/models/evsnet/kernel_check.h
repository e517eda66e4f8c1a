#pragma once

// Checks of the fused kernels against the plain FP32 operations, on the device that will train.

#include "host/models/evsnet/network.h"

namespace evs::evsnet {

struct Comparison {
  std::string what;
  double error = 0;  ///< the largest, as a share of the largest expected value
  double limit = 0;

  [[nodiscard]] bool holds() const { return error <= limit; }  // NaN does not
};

/// Made-up models on made-up patches, which differ in all that members of a cohort may.
class KernelCheck {
 public:
  /// The back end must offer FP16.
  KernelCheck(Backend& backend, const Layout& layout, int batch_size, int models,
              const FusionOptions& fusion);

  /// Multiplies small whole numbers with each instruction, and expects exact results.
  std::vector<Comparison> compare_instructions();
  /// Gives each kernel and its plain operations the same inputs, and compares all that they store.
  std::vector<Comparison> compare_kernels();
  /// Takes these steps one kernel at a time, with the FP16 weights made anew for each, and then as
  /// a graph. Any difference means a race.
  Comparison compare_replay(int steps);

  /// The state after that many fused steps from the start, replayed as a graph.
  std::vector<Tensors> replay(int steps);
  std::vector<Tensors>& first_states() { return first_states_; }
  Workspace& workspace() { return w_; }

 private:
  void rewind();
  [[nodiscard]] std::vector<Tensors> states() const {
    return w_.weights.fetch_later(0, w_.members(), true).get();
  }
  void compare_validation(std::vector<Comparison>& found);
  void follow_fused_step(std::vector<Comparison>& found);

  Array patches_;
  Resident resident_;
  Workspace w_;
  Network net_;
  std::unique_ptr<FusedAutoencoder> fused_;
  std::vector<Tensors> first_states_;
};

/// Checks the kernels for a cohort's shape. Throws std::runtime_error, with the first fault, if
/// anything fails.
void require_sound_kernels(const Network& net, const FusedAutoencoder& fused);

/// Compares one batch's loss by the fused kernels with that by the plain operations, and leaves
/// the network's state as it was. `spare` has the shape of its statistics. For each model, the
/// result says what is wrong, or is empty.
std::future<std::vector<std::string>> compare_losses(const Network& net,
                                                     const FusedAutoencoder& fused,
                                                     const Matrix& spare);

}  // namespace evs::evsnet
