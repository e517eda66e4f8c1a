#include "host/models/evsnet/learner.h"

namespace evs::evsnet {

float error_weight(const Config& config) {
  const float size = config.real("data.patch_size");
  return config.text("loss.over_pixels") == "mean" ? 1 / (size * size) : 1;
}

Learner::Learner(Backend& backend, std::span<const Config> configs, const DeviceData& device_data)
    : data(device_data),
      batch_size(configs[0].integer("train.batch_size")),
      net(backend, configs, batch_size),
      step(net.arena.array<int64_t>(1)),
      order(net.arena.array<int32_t>(configs.size() * data.training.rows)),
      seeds(net.arena.copy_of(
          for_each_model(configs, [](const Config& c) { return c.seed("seed"); }))),
      input_noise(net.arena.copy_of(
          for_each_model(configs, [](const Config& c) { return c.real("input_noise"); }))),
      error_weights(net.arena.copy_of(for_each_model(configs, error_weight))),
      adam_settings(net.arena.array<AdamSettings>(configs.size())),
      clean(net.arena.matrix(batch_size, net.layout.pixels)),
      gradients(net.arena.matrix(1, net.parameters.cols)),
      first_moment(net.arena.matrix(1, net.parameters.cols)),
      second_moment(net.arena.matrix(1, net.parameters.cols)),
      error(net.arena.totals(net.layout.pixels)),
      penalty(net.arena.totals(ceil_div(net.parameters.cols, Adam::kChunk))),
      d_retina_{net.arena.matrix(batch_size, net.retina.stacked.cols),
                net.arena.matrix(batch_size, net.retina.output.cols)},
      d_v1_{net.arena.matrix(batch_size, net.v1.stacked.cols),
            net.arena.matrix(batch_size, net.v1.output.cols)} {}

Program Learner::training_step() const {
  const Pass pass{batch_size, /*training=*/true, noise(Site::kRetina), noise(Site::kV1)};
  GatherBatch batch = gather(data.training, batches(), batch_size, Site::kInput);
  batch.order = order;

  Program program{batch};
  net.forward_retina(program, pass);
  net.forward_v1(program, pass);
  net.decode(program, pass);
  program.emplace_back(compare(batch_size));

  const Matrix& d_estimate = net.estimate;
  const Slot& decoder = net.layout.decoder;
  program.emplace_back(
      Matmul{.c = decoder.in(gradients), .a = d_estimate, .b = net.v1.output, .transpose_a = true});
  program.emplace_back(Matmul{.c = d_v1_.output, .a = d_estimate, .b = decoder.in(net.parameters)});
  backward(program, net.v1, d_v1_, net.retina.output);
  program.emplace_back(Matmul{
      .c = d_retina_.output, .a = d_v1_.stacked, .b = net.layout.v1.stacked.in(net.parameters)});
  backward(program, net.retina, d_retina_, net.input);

  program.emplace_back(Adam{.parameters = net.parameters,
                            .first_moment = first_moment,
                            .second_moment = second_moment,
                            .penalty = penalty,
                            .gradients = gradients,
                            .penalized = net.layout.penalized,
                            .settings = adam_settings,
                            .step = step});
  return program;
}

/// From d.output to d.stacked and the gradients of the stage's parameters.
void Learner::backward(Program& program, const Stage& stage, const StageGradients& d,
                       const Matrix& input) const {
  const StageLayout& slots = stage.layout;
  const Matrix hidden = stage.hidden(stage.stacked);
  const Matrix d_hidden = stage.hidden(d.stacked);
  const Matrix d_sum = stage.sum(d.stacked);
  program.emplace_back(StageBackward{.d_sum = d_sum,
                                     .d_gain = slots.gain.in(gradients),
                                     .d_shift = slots.shift.in(gradients),
                                     .d_output = d.output,
                                     .output = stage.output,
                                     .normalized = stage.sum(stage.stacked),
                                     .inverse_deviation = stage.inverse_deviation,
                                     .gain = slots.gain.in(net.parameters),
                                     .settings = stage.settings});
  program.emplace_back(
      Matmul{.c = slots.residual.in(gradients), .a = d_sum, .b = hidden, .transpose_a = true});
  program.emplace_back(Matmul{.c = d_hidden, .a = d_sum, .b = slots.residual.in(net.parameters)});
  program.emplace_back(
      ReluBackward{.d_values = d_hidden, .d_bias = slots.bias.in(gradients), .values = hidden});
  program.emplace_back(
      Matmul{.c = slots.stacked.in(gradients), .a = d.stacked, .b = input, .transpose_a = true});
}

Program Learner::validation_step(int rows) const {
  const Pass pass = frozen_pass(rows);
  const int batch_count = ceil_div(data.validation.rows, batch_size);
  Program program{gather(data.validation, batch_count, rows, Site::kValidationInput)};
  net.forward_retina(program, pass);
  net.forward_v1(program, pass);
  net.decode(program, pass);
  program.emplace_back(compare(rows));
  return program;
}

Program Learner::retina_step() const {
  Program program{gather(data.training, batches(), batch_size, Site::kValidationInput)};
  net.forward_retina(program, frozen_pass(batch_size));
  program.emplace_back(NextStep{step});
  return program;
}

Pass Learner::frozen_pass(int rows) const {
  return {rows, /*training=*/false, noise(Site::kValidationRetina), noise(Site::kValidationV1)};
}

GatherBatch Learner::gather(const Matrix& patches, int batch_count, int rows, Site site) const {
  return {.clean = clean.row_range(0, rows),
          .noisy = net.input.row_range(0, rows),
          .patches = patches,
          .batch_size = batch_size,
          .batches = batch_count,
          .noise_levels = input_noise,
          .noise = noise(site)};
}

SquaredError Learner::compare(int rows) const {
  return {.estimate = net.estimate.row_range(0, rows),
          .d_bias = net.layout.decoder_bias.in(gradients),
          .error = error,
          .step = step,
          .bias = net.layout.decoder_bias.in(net.parameters),
          .target = clean.row_range(0, rows),
          .weights = error_weights};
}

}  // namespace evs::evsnet
