#pragma once

#include <future>

#include "host/models/evsnet/network.h"
#include "host/models/model.h"

namespace evs::evsnet {

constexpr const char* kFirstMoment = "adam.first_moment.";
constexpr const char* kSecondMoment = "adam.second_moment.";

/// One model's terms of the loss, as they enter it.
struct Terms {
  double reconstruction = 0;
  std::vector<double> costs;  ///< one for each stage
  double penalty = 0;

  [[nodiscard]] double without_penalty() const {
    return std::accumulate(costs.begin(), costs.end(), reconstruction);
  }
};

/// What training adds to the network: the patches, the gradients and Adam's state. Nothing here
/// that returns a future or starts with `set` waits for the device.
class Learner : public Network {
 public:
  Learner(Backend& device, const Layout& tensors, std::vector<ModelSettings> settings,
          int rows_in_batch, const DeviceData& data, bool for_fusing);

  [[nodiscard]] const ModelSettings& settings(int model) const { return settings_[model]; }

  void set_step(int64_t value);
  void set_adam(const std::vector<AdamSettings>& settings);
  void set_order(int epoch);

  /// The means over this many patches and steps of the totals, which then start again from zero.
  std::future<std::vector<Terms>> collect(int patches, int steps = 1);
  void clear_totals();

  /// All that a checkpoint holds, for the first `count` models.
  std::future<std::vector<Tensors>> states(int count);
  void restore(int member, const Tensors& state);

 private:
  [[nodiscard]] Terms terms_of(const Totals& sums, int model, int patches, int steps) const;

  std::vector<ModelSettings> settings_;
  int32_t* order_;
  AdamSettings* adam_settings_;
};

/// Runs the plain operations for every batch of the validation patches. `whole_batches` runs
/// validation_step for a full batch that many times.
void validate_plainly(Learner& learner, const std::function<void(int)>& whole_batches);

}  // namespace evs::evsnet
