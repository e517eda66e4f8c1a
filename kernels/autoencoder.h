#pragma once

// A noisy autoencoder of any number of stages, described once. The functions here spell its passes
// out as plain operations, which every back end can run. kernels/fusion.h offers the same passes as
// a few fused kernels.

#include <vector>

#include "kernels/normalization.h"

namespace evs {

/// output = activation(batch_norm(relu(x hidden' + bias) residual' + x skip') + noise). A linear
/// stage has the skip path alone, and its hidden layer has no units.
struct Stage {
  /// The hidden weights above the skip weights, so that one product applies both.
  Matrix stacked_weights;
  Matrix residual_weights;
  Matrix bias;
  Matrix gain;
  Matrix shift;
  Matrix running_mean;
  Matrix running_variance;
  const StageSettings* settings = nullptr;  ///< per model
  Site training_noise{};
  Site validation_noise{};
  Totals cost;

  // Room for one batch. The gradients are empty in a network that only encodes.
  Matrix stacked;
  Matrix output;
  Matrix inverse_deviation;
  Matrix d_stacked;
  Matrix d_output;

  std::optional<DivisiveNormalization> normalization;

  /// Where the skip path begins in a stacked matrix: on a quad, after the hidden layer.
  static int skip_start(int hidden_units) { return round_up(hidden_units, kQuad); }

  [[nodiscard]] int units() const { return output.cols; }
  [[nodiscard]] int hidden_units() const { return residual_weights.cols; }
  [[nodiscard]] bool is_residual() const { return hidden_units() > 0; }
  [[nodiscard]] Matrix hidden_weights() const {
    return stacked_weights.row_range(0, hidden_units());
  }
  [[nodiscard]] Matrix skip_weights() const {
    return stacked_weights.row_range(skip_start(hidden_units()), units());
  }
  /// The two halves of `stacked`, or of its gradient.
  [[nodiscard]] Matrix hidden(const Matrix& both) const {
    return both.col_range(0, hidden_units());
  }
  [[nodiscard]] Matrix sum(const Matrix& both) const {
    return both.col_range(skip_start(hidden_units()), units());
  }
};

/// Every weight is a view into adam.parameters. A pass works on the batch that *step points to.
struct Autoencoder {
  std::vector<Stage> stages;
  Matrix decoder;
  Matrix decoder_bias;
  Matrix input;     ///< one batch, with its noise
  Matrix estimate;  ///< without the decoder's bias, which the loss adds
  StageProduct product = StageProduct::kAuto;

  // The rest is empty in a network that only encodes, but for the step and seeds of any noise.
  Matrix training_patches;
  Matrix validation_patches;
  const int32_t* order = nullptr;  ///< [models][training patches]
  Matrix clean;
  int64_t* step = nullptr;
  const uint64_t* seeds = nullptr;       ///< per model, as the next three are
  const float* input_noise = nullptr;    ///< standard deviations
  const float* error_weights = nullptr;  ///< weight in the loss of one pixel's mean squared error
  const float* loss_scales = nullptr;    ///< powers of two that bring gradients into FP16's range
  Totals error;
  Adam adam;

  [[nodiscard]] int models() const { return input.models; }
  [[nodiscard]] int batch_size() const { return input.rows; }
  [[nodiscard]] int batches() const { return training_patches.rows / batch_size(); }

  /// A parameter's place in another slab of the same layout, such as the gradients.
  [[nodiscard]] Matrix in(const Matrix& slab, Matrix parameter) const {
    parameter.data = slab.data + (parameter.data - adam.parameters.data);
    return parameter;
  }
};

enum class Pass : uint8_t {
  kTraining,    ///< noise, and the batch's statistics
  kValidation,  ///< other noise, and the running statistics
  kEncoding,    ///< no noise, and the running statistics
};

/// From `input` to the output of the first `stages` stages.
Program encode(const Autoencoder& net, Pass pass, int rows, size_t stages);
/// From the last stage's output to `estimate`.
Matmul decode(const Autoencoder& net, int rows);

/// From `estimate` to its gradient. It advances *step.
SquaredError squared_error(const Autoencoder& net, int rows);
/// From there to new weights.
Program update(const Autoencoder& net);

// Each of these adds to the totals of the error and the costs, and advances *step.

Program training_step(const Autoencoder& net);
/// The forward half of a training step. It changes the running statistics, but no weights.
Program training_loss(const Autoencoder& net);
/// `rows` is less than the batch size for a last short batch.
Program validation_step(const Autoencoder& net, int rows);
/// Leaves training patches in `clean`, and the responses of the first `stages` stages to them,
/// made as in validation.
Program response_step(const Autoencoder& net, size_t stages);

}  // namespace evs
