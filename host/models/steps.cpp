#include "host/models/steps.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"

namespace evs {

Schema step_settings(int fewest_in_batch) {
  return {whole_setting("train.batch_size", 256, fewest_in_batch, 65536,
                        "patches in a step; an epoch drops the remainder"),
          real_setting("train.learning_rate", 2e-3, 0, 1e30, "the size of a step"),
          choice_setting(
              "train.schedule", {"linear_decay", "constant"},
              "`linear_decay` holds the rate for half of the epochs, then lowers it towards zero")};
}

bool has_constant_rate(const Config& config) { return config.text("train.schedule") == "constant"; }

double learning_rate(const Config& config, int epoch) {
  const double rate = config.number("train.learning_rate");
  if (has_constant_rate(config)) return rate;
  return rate * std::min(1.0, 2 * (1 - epoch / config.number("train.epochs")));
}

void check_batches(const Config& config) {
  if (config.integer("data.frames") > 1 && !config.has("source")) {
    throw InputError(config.text("model") +
                     " learns from single patches, so data.frames must be 1");
  }
  if (config.integer("data.patches") >= config.integer("train.batch_size")) return;
  throw InputError(fmt::format("{} training patches do not fill one batch: train.batch_size is {}",
                               config.integer("data.patches"), config.integer("train.batch_size")));
}

}  // namespace evs
