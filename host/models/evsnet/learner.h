#pragma once

#include "host/models/evsnet/network.h"
#include "host/models/model.h"

namespace evs::evsnet {

/// The weight in the loss of one pixel's mean squared error.
float error_weight(const Config& config);

/// What training adds to the network: gradients, Adam's state, and the programs for one batch.
/// Each program works on the batch that *step points to, and then advances it.
struct Learner {
  Learner(Backend& backend, std::span<const Config> configs, const DeviceData& device_data);

  [[nodiscard]] Program training_step() const;
  /// With noise and running statistics.
  [[nodiscard]] Program validation_step(int rows) const;
  /// Leaves training patches in `clean` and the retina's responses to them, made as in validation.
  [[nodiscard]] Program retina_step() const;

  [[nodiscard]] int batches() const { return data.training.rows / batch_size; }

  DeviceData data;
  int batch_size;
  Network net;

  int64_t* step;
  int32_t* order;
  const uint64_t* seeds;
  const float* input_noise;
  const float* error_weights;
  AdamSettings* adam_settings;

  Matrix clean;
  Matrix gradients;
  Matrix first_moment;
  Matrix second_moment;
  Totals error;
  Totals penalty;

 private:
  struct StageGradients {
    Matrix stacked;
    Matrix output;
  };

  [[nodiscard]] Noise noise(Site site) const { return {seeds, step, site}; }
  [[nodiscard]] Pass frozen_pass(int rows) const;
  [[nodiscard]] GatherBatch gather(const Matrix& patches, int batch_count, int rows,
                                   Site site) const;
  [[nodiscard]] SquaredError compare(int rows) const;
  void backward(Program& program, const Stage& stage, const StageGradients& d,
                const Matrix& input) const;

  StageGradients d_retina_;
  StageGradients d_v1_;
};

}  // namespace evs::evsnet
