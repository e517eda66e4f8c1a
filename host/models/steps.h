#pragma once

// The settings and checks of any model that learns from batches at a scheduled rate.

#include <functional>

#include "evs/config.h"

namespace evs {

/// train.batch_size, train.learning_rate and train.schedule.
Schema step_settings(int fewest_in_batch);

/// `epoch` counts from 0.
double learning_rate(const Config& config, int epoch);
bool has_constant_rate(const Config& config);

/// Replaces a train.passes of 0. Lengths are counted in epochs, so without this a few patches would
/// mean a few steps, and a model that has not converged.
void settle_passes(Config& config, double longest_epoch);

/// Calls run(key, batches) for each pass of the epoch over the training data, of which the last may
/// be a part. The key, which seeds a pass's order and noise, is the epoch if there is one pass.
/// Returns how many batches there were.
int for_each_pass(const Config& config, int epoch, int batches_in_data,
                  const std::function<void(int, int)>& run);

/// Throws InputError unless the data makes at least one batch, of the kind that the model takes.
void check_batches(const Config& config);

}  // namespace evs
