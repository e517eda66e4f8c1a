#include "kernels/autoencoder.h"

namespace evs {
namespace {

Matrix input_of(const Autoencoder& net, size_t stage) {
  return stage == 0 ? net.input : net.stages[stage - 1].output;
}

Matrix gradient_of(const Autoencoder& net, const Matrix& parameter) {
  return net.in(net.adam.gradients, parameter);
}

Noise noise_of(const Autoencoder& net, const Stage& stage, Pass pass) {
  if (pass == Pass::kEncoding) return {};
  return {net.seeds, net.step,
          pass == Pass::kTraining ? stage.training_noise : stage.validation_noise};
}

Program forward(const Autoencoder& net, size_t index, Pass pass, int rows) {
  const Stage& stage = net.stages[index];
  const Matrix stacked = stage.stacked.row_range(0, rows);
  Program program{Matmul{.c = stacked,
                         .a = input_of(net, index).row_range(0, rows),
                         .b = stage.stacked_weights,
                         .transpose_b = true}};
  if (stage.is_residual())
    program.emplace_back(BiasRelu{.values = stage.hidden(stacked), .bias = stage.bias});
  const StageForward rest{.output = stage.output.row_range(0, rows),
                          .sum = stage.sum(stacked),
                          .inverse_deviation = stage.inverse_deviation,
                          .cost = stage.cost.col_range(0, stage.units()),
                          .running_mean = stage.running_mean,
                          .running_variance = stage.running_variance,
                          .hidden = stage.hidden(stacked),
                          .residual = stage.residual_weights,
                          .gain = stage.gain,
                          .shift = stage.shift,
                          .settings = stage.settings,
                          .noise = noise_of(net, stage, pass),
                          .training = pass == Pass::kTraining,
                          .product = net.product};
  return program +=
         stage.normalization ? with_normalization(rest, *stage.normalization) : Program{rest};
}

/// The gradient of a linear map's weights, from its input and the gradient at its output.
Matmul weight_gradient(const Autoencoder& net, const Matrix& weights, const Matrix& d_output,
                       const Matrix& input) {
  return {.c = gradient_of(net, weights), .a = d_output, .b = input, .transpose_a = true};
}

/// From the gradient at a stage's output to those of its parameters and of the stage before.
Program backward(const Autoencoder& net, size_t index) {
  const Stage& stage = net.stages[index];
  const Matrix hidden = stage.hidden(stage.stacked);
  const Matrix d_hidden = stage.hidden(stage.d_stacked);
  const Matrix d_sum = stage.sum(stage.d_stacked);
  const StageBackward to_sum{.d_sum = d_sum,
                             .d_gain = gradient_of(net, stage.gain),
                             .d_shift = gradient_of(net, stage.shift),
                             .d_output = stage.d_output,
                             .output = stage.output,
                             .normalized = stage.sum(stage.stacked),
                             .inverse_deviation = stage.inverse_deviation,
                             .gain = stage.gain,
                             .settings = stage.settings};
  const auto& division = stage.normalization;
  Program program = division
                        ? with_normalization(to_sum, *division, gradient_of(net, division->roots))
                        : Program{to_sum};
  if (stage.is_residual()) {
    program +=
        {weight_gradient(net, stage.residual_weights, d_sum, hidden),
         Matmul{.c = d_hidden, .a = d_sum, .b = stage.residual_weights},
         ReluBackward{
             .d_values = d_hidden, .d_bias = gradient_of(net, stage.bias), .values = hidden}};
  }
  program.emplace_back(
      weight_gradient(net, stage.stacked_weights, stage.d_stacked, input_of(net, index)));
  if (index > 0) {
    program.emplace_back(Matmul{
        .c = net.stages[index - 1].d_output, .a = stage.d_stacked, .b = stage.stacked_weights});
  }
  return program;
}

GatherBatch gather(const Autoencoder& net, const Matrix& patches, int batches, int rows,
                   Site site) {
  return {.clean = net.clean.row_range(0, rows),
          .noisy = net.input.row_range(0, rows),
          .patches = patches,
          .batch_size = net.batch_size(),
          .batches = batches,
          .noise_levels = net.input_noise,
          .noise = {net.seeds, net.step, site}};
}

Program loss_of(const Autoencoder& net, const GatherBatch& batch, Pass pass) {
  const int rows = batch.clean.rows;
  Program program{batch};
  program += encode(net, pass, rows, net.stages.size());
  return program += {decode(net, rows), squared_error(net, rows)};
}

}  // namespace

Program encode(const Autoencoder& net, Pass pass, int rows, size_t stages) {
  Program program;
  for (size_t index = 0; index < stages; ++index) program += forward(net, index, pass, rows);
  return program;
}

Matmul decode(const Autoencoder& net, int rows) {
  return {.c = net.estimate.row_range(0, rows),
          .a = net.stages.back().output.row_range(0, rows),
          .b = net.decoder,
          .transpose_b = true};
}

SquaredError squared_error(const Autoencoder& net, int rows) {
  return {.estimate = net.estimate.row_range(0, rows),
          .d_bias = gradient_of(net, net.decoder_bias),
          .error = net.error.col_range(0, net.estimate.cols),
          .step = net.step,
          .bias = net.decoder_bias,
          .target = net.clean.row_range(0, rows),
          .weights = net.error_weights};
}

Program training_loss(const Autoencoder& net) {
  GatherBatch batch =
      gather(net, net.training_patches, net.batches(), net.batch_size(), Site::kInput);
  batch.order = net.order;
  return loss_of(net, batch, Pass::kTraining);
}

Program update(const Autoencoder& net) {
  const Matrix& d_estimate = net.estimate;
  const Stage& last = net.stages.back();
  Program program{weight_gradient(net, net.decoder, d_estimate, last.output),
                  Matmul{.c = last.d_output, .a = d_estimate, .b = net.decoder}};
  for (size_t index = net.stages.size(); index-- > 0;) program += backward(net, index);
  program.emplace_back(net.adam);
  return program;
}

Program training_step(const Autoencoder& net) {
  Program program = training_loss(net);
  return program += update(net);
}

Program validation_step(const Autoencoder& net, int rows) {
  const int batches = ceil_div(net.validation_patches.rows, net.batch_size());
  return loss_of(net, gather(net, net.validation_patches, batches, rows, Site::kValidationInput),
                 Pass::kValidation);
}

Program response_step(const Autoencoder& net, size_t stages) {
  const int rows = net.batch_size();
  Program program{gather(net, net.training_patches, net.batches(), rows, Site::kValidationInput)};
  program += encode(net, Pass::kValidation, rows, stages);
  program.emplace_back(NextStep{net.step});
  return program;
}

}  // namespace evs
