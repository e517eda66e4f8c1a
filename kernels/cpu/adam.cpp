#include "kernels/cpu/kernels.h"

namespace evs::cpu {
namespace {

/// Updates parameters `first` to `end` and returns their penalty.
EVS_VECTORIZED float update(const Adam& op, int model, int first, int end, AdamStep step) {
  float* parameters = op.parameters.row(model);
  float* first_moment = op.first_moment.row(model);
  float* second_moment = op.second_moment.row(model);
  const float* gradients = op.gradients.row(model);
  float penalty = 0;
#pragma omp simd reduction(+ : penalty)
  for (int i = first; i < end; ++i) {
    penalty += weight_penalty(parameters[i], step);
    adam_update(parameters[i], first_moment[i], second_moment[i], gradients[i], step);
  }
  return penalty;
}

}  // namespace

void run(const Adam& op, ThreadTeam& team) {
  const int count = op.parameters.cols;
  for (int model = 0; model < op.parameters.models; ++model) {
    const AdamSettings& settings = op.settings[model];
    const AdamStep step = adam_step(settings, *op.step);
    team.for_each(ceil_div(count, Adam::kChunk), [&](int chunk) {
      const int first = chunk * Adam::kChunk;
      const int end = std::min(count, first + Adam::kChunk);
      const int border = std::clamp(op.penalized, first, end);
      // At one rate they stay in one piece, since the penalty's rounding depends on the pieces.
      const int middle = settings.decoder_share == settings.encoder_share
                             ? border
                             : std::clamp(op.decoder_from, first, border);
      op.penalty.row(model)[chunk] +=
          update(op, model, first, middle, for_weights(step, settings, false)) +
          update(op, model, middle, border, for_weights(step, settings, true));
      update(op, model, border, end, without_penalty(step));
    });
  }
}

}  // namespace evs::cpu
