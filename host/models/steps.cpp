#include "host/models/steps.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"

#include "kernels/view.h"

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

void settle_passes(Config& config, double longest_epoch) {
  if (config.number("train.passes") > 0) return;
  const double patches = config.number("data.patches");
  const double usual =
      longest_epoch > 0 ? longest_epoch : std::get<double>(config.setting("data.patches").initial);
  double passes =
      config.given("train.epochs") ? 1 : std::clamp(std::round(usual / patches), 1.0, 1e5);
  if (longest_epoch > 0 && patches > longest_epoch) passes = longest_epoch / patches;
  config.set("train.passes", passes);
  config.set_origin("train.passes", Origin::kDefault);
}

int for_each_pass(const Config& config, int epoch, int batches_in_data,
                  const std::function<void(int, int)>& run) {
  const double passes = config.number("train.passes") > 0 ? config.number("train.passes") : 1;
  const int batches = std::max(1, static_cast<int>(std::lround(passes * batches_in_data)));
  const int count = ceil_div(batches, batches_in_data);
  for (int pass = 0; pass < count; ++pass)
    run(epoch * count + pass, std::min(batches_in_data, batches - pass * batches_in_data));
  return batches;
}

void check_batches(const Config& config) {
  constexpr double kMostPasses = 1e8;  // each needs a number of its own
  const double passes = std::ceil(config.number("train.passes"));
  if (passes * config.number("train.epochs") > kMostPasses ||
      passes * config.number("data.patches") > 1e9)
    throw InputError(
        "train.passes is too large: the limits are 1e8 passes in all, and 1e9 patches in an epoch");
  if (config.integer("data.frames") > 1 && !config.has("source")) {
    throw InputError(config.text("model") +
                     " learns from single patches, so data.frames must be 1");
  }
  if (config.integer("data.patches") >= config.integer("train.batch_size")) return;
  const bool large =
      config.text("data.source") == "patches" && config.integer("data.patch_size") >= 32;
  throw InputError(fmt::format(
      "{} training patches do not fill one batch: train.batch_size is {}{}",
      config.integer("data.patches"), config.integer("train.batch_size"),
      large ? ". If the file holds whole images to cut patches from, set data.npy=frames" : ""));
}

}  // namespace evs
