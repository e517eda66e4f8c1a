// What training asks of the GPU. These counts stand in for timings, which need real hardware.

#include <gtest/gtest.h>

#include "host/models/model_type.h"
#include "tests/simt/control.h"
#include "tests/simt/emulated.h"

namespace evs {
namespace {

using simt::Counts;

Config tiny(const std::string& preset, std::vector<std::string> settings,
            const std::vector<std::string>& more) {
  settings.insert(settings.end(), {"data.patch_size=2", "train.batch_size=4"});
  settings.append_range(more);
  return resolve_config({preset}, settings);
}

/// A tiny cohort that has recorded its graphs and made its buffers.
class Training {
 public:
  Training(const std::vector<Config>& configs, int steps) {
    Array patches({4L * steps, 2, 2});
    for (float phase = 0; float& value : patches.values) value = std::sin(phase += 1.7F);
    const Dataset data{std::move(patches), Array({4L * steps + 1, 2, 2}), {}};
    const ResidentData resident(*backend_, std::make_shared<const Dataset>(data));
    cohort = model_of(configs[0]).make_cohort(*backend_, configs, resident);
    cohort->advance(0, false);
  }

  Training(int models, int steps, const std::vector<std::string>& settings)
      : Training(std::vector(models, tiny("quick", {"retina.units=3", "v1.units=4"}, settings)),
                 steps) {}

 private:
  std::unique_ptr<Backend> backend_ = evs_gpu_module()->open(0);

 public:
  std::unique_ptr<Cohort> cohort;
};

/// How far each count rises during some work.
class Rise {
 public:
  template <class Work>
  explicit Rise(const Work& work) {
    work();
    after_ = simt::counts();
  }
  [[nodiscard]] int64_t of(int64_t Counts::* count) const { return after_.*count - before_.*count; }

 private:
  Counts before_ = simt::counts();
  Counts after_;
};

Rise second_epoch(int models, int steps, const std::vector<std::string>& settings,
                  bool validate = false) {
  const Training training(models, steps, settings);
  return Rise([&] { training.cohort->advance(1, validate); });
}

class Epoch : public testing::TestWithParam<std::tuple<int, const char*, int>> {};

TEST_P(Epoch, AddsNothingButAFewLaunchesForEachStep) {
  const auto [models, setting, launches] = GetParam();
  const Rise shorter = second_epoch(models, 1, {setting});
  const Rise longer = second_epoch(models, 17, {setting});
  const auto added = [&](auto count) { return longer.of(count) - shorter.of(count); };
  EXPECT_EQ(added(&Counts::launches), 16 * launches);
  EXPECT_EQ(added(&Counts::graph_launches), 1);
  EXPECT_EQ(added(&Counts::uploads), 0);
  EXPECT_EQ(added(&Counts::bytes_copied), 0);
  EXPECT_EQ(longer.of(&Counts::allocations), 0);
  EXPECT_EQ(longer.of(&Counts::downloads), 1);
  EXPECT_EQ(longer.of(&Counts::waits), 0);
}

INSTANTIATE_TEST_SUITE_P(Emulated, Epoch,
                         testing::Values(std::tuple(1, "train.stage_product=fused", 23),
                                         std::tuple(1, "train.stage_product=cublas", 25),
                                         std::tuple(5, "train.stage_product=cublas", 25),
                                         std::tuple(1, "train.precision=fp16", 6),
                                         std::tuple(9, "train.precision=fp16", 6)));

TEST(FusedEpoch, ValidatesInOneLaunchAndLoadsTilesWithoutConflicts) {
  const Rise plain = second_epoch(2, 5, {"train.precision=fp16"});
  const Rise validated = second_epoch(2, 5, {"train.precision=fp16"}, true);
  EXPECT_EQ(validated.of(&Counts::launches) - plain.of(&Counts::launches), 1);
  EXPECT_EQ(validated.of(&Counts::early_launches), 0);
  EXPECT_GT(validated.of(&Counts::matrix_loads), 0);
  EXPECT_EQ(validated.of(&Counts::bank_conflicts), 0);
}

TEST(FusedEpoch, StartsAllButAGraphsFirstKernelEarlyWhenAsked) {
  const Rise rise = second_epoch(1, 16, {"train.precision=fp16", "train.dependent_launch=true"});
  EXPECT_EQ(rise.of(&Counts::early_launches), 16 * 6 - 1);
}

TEST(FusedEpoch, AndItsCheckpointNeverWaitForTheStream) {
  const Training training(2, 2, {"train.precision=fp16"});
  const Rise rise([&] {
    auto first = training.cohort->begin_epoch(1, true);
    auto states = training.cohort->begin_checkpoint(2);
    auto second = training.cohort->begin_epoch(2, false);
    EXPECT_GT(first.get()[1][0], 0);
    EXPECT_TRUE(states.get()[1].tensors.at("decoder.weight").finite());
    EXPECT_GT(second.get()[1][0], 0);
  });
  EXPECT_EQ(rise.of(&Counts::waits), 0);
}

/// The counts of a late epoch, whose rate is lower than any before.
Rise late_epoch(const std::vector<Config>& configs) {
  const Training training(configs, 3);
  return Rise([&] { training.cohort->advance(7, false); });
}

TEST(Cohorts, OfThirtyTwoLcaRunsTakeTheLaunchesOfOne) {
  std::vector<Config> grid;
  for (const char* lambda : {"lambda=0.05", "lambda=0.1", "lambda=0.2", "lambda=0.4"}) {
    for (int seed = 0; seed < 8; ++seed)
      grid.push_back(tiny("lca", {"units=5", "steps=6"}, {lambda, "seed=" + std::to_string(seed)}));
  }
  const int64_t of_one = late_epoch({grid[0]}).of(&Counts::launches);
  EXPECT_GT(of_one, 3 * 2 * 6);
  EXPECT_EQ(late_epoch(grid).of(&Counts::launches), of_one);
}

TEST(Cohorts, RecordNoGraphWhenTheRateChanges) {
  for (const char* preset : {"pca", "autoencoder", "winner-take-all", "foldiak", "sparse-coding",
                             "lca", "karklin-simoncelli", "lgn-v1"}) {
    const Rise rise = late_epoch(std::vector(2, tiny(preset, {"units=3", "train.epochs=8"}, {})));
    EXPECT_GT(rise.of(&Counts::graph_launches), 0) << preset;
    EXPECT_EQ(rise.of(&Counts::graphs_recorded), 0) << preset;
  }
  EXPECT_GT(Rise([] { Training(1, 1, {}); }).of(&Counts::graphs_recorded), 0);
}

TEST(Cohorts, ComeAndGoWithoutFreeingMemoryWhileAnotherTrains) {
  const Training other(1, 1, {});
  const Rise rise([] { Training(2, 2, {"train.precision=fp16"}).cohort->fields(); });
  EXPECT_GT(rise.of(&Counts::allocations), 0);
  EXPECT_EQ(rise.of(&Counts::frees), 0);
}

TEST(Memory, ThatIsIdleMakesWayAndIsAllFreedInTheEnd) {
  std::string why_not;
  const auto free_memory = [&] { return evs_gpu_module()->free_memory(0, why_not).value_or(0); };
  const size_t all = free_memory();
  {
    const auto backend = evs_gpu_module()->open(0);
    const size_t rest = free_memory();
    backend->allocate(rest / 100);
    EXPECT_LT(free_memory(), rest);
    EXPECT_NO_THROW(backend->allocate(rest));
  }
  EXPECT_EQ(free_memory(), all);
}

}  // namespace
}  // namespace evs
