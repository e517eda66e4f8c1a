#pragma once

#include "host/config/section.h"

namespace evs {

struct SeedSetting : Section {
  uint64_t value =
      seed_number("seed", Role::kPerMember, "drives the first weights, the noise and the order");
};

struct InitSetting : Section {
  std::string run = text("init", Role::kShape,
                         "a finished run whose weights this one starts from, and whose settings it "
                         "takes unless you give others",
                         added(""));
};

enum class RateSchedule : uint8_t { kLinearDecay, kConstant };

/// Each model lists these among its own settings.
struct StepSettings : Section {
  int batch_size = whole("train.batch_size", 256, {1, 65536}, Role::kShape,
                         "patches in a step; an epoch drops the remainder");
  double learning_rate =
      real("train.learning_rate", 2e-3, {0, 1e30}, Role::kPerMember, "the size of a step");
  RateSchedule schedule = choice<RateSchedule>(
      "train.schedule", {"linear_decay", "constant"}, Role::kPerMember,
      "`linear_decay` holds the rate for half of the epochs, then lowers it towards zero");

  /// Only then does a larger train.epochs leave the earlier epochs as they were.
  [[nodiscard]] bool has_constant_rate() const { return schedule == RateSchedule::kConstant; }
};

struct EpochSettings : Section {
  int epochs = whole("train.epochs", 60, {1, 1e6}, Role::kShape, "the length of training");
  double passes = real("train.passes", 0, {0, 1e5}, Role::kShape,
                       "passes over the training data in each epoch. 0 stands for 1 if you give "
                       "train.epochs, and otherwise for as many as make an epoch as long as it "
                       "is with the default number of patches",
                       added(1.0));
  int validate_every = whole("train.validate_every", 10, {0, 1e6}, Role::kShape,
                             "epochs between validations; the last epoch has one too; 0 for none");
  int checkpoint_every =
      whole("train.checkpoint_every", 10, {0, 1e6}, Role::kSaving,
            "epochs between the checkpoints of one run on a CPU; on a GPU and in a sweep "
            "they go by time. 0 keeps only those at a stop or the end");
  bool snapshots = flag("train.snapshots", true, Role::kShape,
                        "whether to keep the fields after epochs 1, 4, 16, 64, ...");
};

}  // namespace evs
