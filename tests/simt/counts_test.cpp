// What an epoch asks of the GPU. These counts stand in for timings, which need real hardware.

#include <gtest/gtest.h>

#include "host/models/resident_data.h"
#include "tests/simt/control.h"
#include "tests/simt/emulated.h"

namespace evs {
namespace {

/// Of the second epoch, since the first records the graphs.
simt::Counts epoch_counts(int models, int steps, const std::string& product) {
  const std::vector configs(
      models, resolve_config({}, {"data.patch_size=2", "retina.units=3", "v1.units=4",
                                  "train.batch_size=4", "train.stage_product=" + product}));
  const auto backend = evs_gpu_module()->open(0);
  const Dataset data{Array({4L * steps, 2, 2}), Array({4, 2, 2}), {}};
  const ResidentData resident(*backend, data);
  const auto cohort = model_of(configs[0]).make_cohort(*backend, configs, resident.view());
  cohort->advance(0, false);
  const simt::Counts before = simt::counts();
  cohort->advance(1, false);
  const simt::Counts after = simt::counts();
  return {after.launches - before.launches,         after.graph_launches - before.graph_launches,
          after.allocations - before.allocations,   after.copies - before.copies,
          after.bytes_copied - before.bytes_copied, after.waits - before.waits};
}

class Epoch : public testing::TestWithParam<std::tuple<int, const char*, int>> {};

TEST_P(Epoch, AddsNothingButAFewLaunchesForEachStep) {
  const auto [models, product, launches] = GetParam();
  const simt::Counts shorter = epoch_counts(models, 1, product);
  const simt::Counts longer = epoch_counts(models, 17, product);
  EXPECT_EQ(longer.launches - shorter.launches, 16 * launches);
  EXPECT_EQ(longer.graph_launches - shorter.graph_launches, 1);
  EXPECT_EQ(longer.allocations, 0);
  EXPECT_EQ(longer.copies, shorter.copies);
  EXPECT_EQ(longer.bytes_copied, shorter.bytes_copied);
  EXPECT_EQ(longer.waits, shorter.waits);
}

INSTANTIATE_TEST_SUITE_P(Emulated, Epoch,
                         testing::Values(std::tuple(1, "fused", 23), std::tuple(1, "cublas", 25),
                                         std::tuple(5, "cublas", 25)));

}  // namespace
}  // namespace evs
