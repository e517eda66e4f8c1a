#pragma once

// The settings and checks of any model that learns from batches at a scheduled rate.

#include "evs/config.h"

namespace evs {

/// train.batch_size, train.learning_rate and train.schedule.
Schema step_settings(int fewest_in_batch);

/// `epoch` counts from 0.
double learning_rate(const Config& config, int epoch);
bool has_constant_rate(const Config& config);

/// Throws InputError unless the data makes at least one batch, of the kind that the model takes.
void check_batches(const Config& config);

}  // namespace evs
