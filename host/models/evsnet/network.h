#pragma once

#include "host/engine/learner.h"
#include "host/models/evsnet/layout.h"

namespace evs::evsnet {

/// What the kernels need to know of one member, but for Adam's settings.
struct MemberSettings {
  float input_noise = 0;
  float error_weight = 1;  ///< the weight in the loss of one pixel's mean squared error
  float loss_scale = 1;    ///< a power of two, by which FP16 gradients are multiplied
  std::vector<StageSettings> stages;
};

MemberSettings member_settings(const Settings& settings, int pixels);

/// The kernels' description of EVSNet, on a workspace with the layout's storage.
struct Network : Autoencoder {
  Network(Workspace& workspace, Layout tensors, std::vector<MemberSettings> settings,
          bool for_fusing);

  /// Weights one member's mean sums as they enter the loss, and adds "loss".
  void weigh(Averages& terms, int member) const;
  /// Those terms for each member, over that many patches. It does not wait for the device.
  [[nodiscard]] std::future<std::vector<Averages>> collect(int patches) const;
  /// By the plain operations, with a last short batch.
  [[nodiscard]] Validation validation() const;

  Workspace& w;
  Layout layout;
  std::vector<MemberSettings> members;

 private:
  template <class Of>
  const auto* for_members(const Of& of);
  DivisiveNormalization normalization_of(int stage);
  void add_training(const Totals& totals);
};

}  // namespace evs::evsnet
