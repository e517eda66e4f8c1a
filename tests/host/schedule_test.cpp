#include "host/fit/schedule.h"

#include <gtest/gtest.h>

#include "evs/error.h"
#include "host/models/model_type.h"
#include "host/runs/resolve.h"

namespace evs {
namespace {

class NoModule final : public GpuModule {
 public:
  std::vector<GpuInfo> devices(std::string& /*why_none*/) const override { return {}; }
  [[nodiscard]] int oldest_architecture() const override { return 0; }
  std::optional<size_t> free_memory(int /*device*/, std::string& /*why_not*/) const override {
    return 0;
  }
  [[nodiscard]] std::unique_ptr<Backend> open(int /*device*/) const override { return nullptr; }
};

class ThesisGrid : public testing::Test {
 protected:
  Schedule schedule(double memory, Concurrency wanted = {}, int gpus = 1) {
    return make_schedule(runs_, std::vector<Device>(gpus, {.module = &module_}), memory, wanted);
  }

  static size_t run_count(const Schedule& schedule) {
    size_t count = 0;
    for (const CohortPlan& cohort : schedule.cohorts) count += cohort.runs.size();
    return count;
  }

  NoModule module_;
  std::vector<PlannedRun> runs_ = [] {
    std::vector<PlannedRun> runs;
    for (const Config& config : resolve_runs(read_request({"sweep-thesis"}, {}))) {
      if (!std::ranges::contains(runs, config, &PlannedRun::config)) runs.push_back({"", config});
    }
    return runs;
  }();
};

TEST_F(ThesisGrid, RunsInThreeWavesOfCohortsOfOneShapeEach) {
  const Schedule all = schedule(80e9);
  EXPECT_EQ(run_count(all), 171);
  EXPECT_EQ(all.cohorts.size(), 9);
  EXPECT_EQ(all.streams, 3);
  for (size_t i = 0; i < all.cohorts.size(); ++i)
    EXPECT_EQ(all.cohorts[i].runs[0].config.integer("retina.units"), i < 2 ? 256 : 100);
  for (const CohortPlan& cohort : all.cohorts) {
    for (const PlannedRun& run : cohort.runs) {
      EXPECT_EQ(run.config.get("retina.units"), cohort.runs[0].config.get("retina.units"));
    }
  }
}

TEST_F(ThesisGrid, FitsOnASmallCard) {
  for (const double memory : {0.4e9, 1e9}) {
    const Schedule waves = schedule(memory);
    EXPECT_EQ(run_count(waves), 171);
    EXPECT_LT(waves.streams, waves.cohorts.size());
    EXPECT_LE(waves.peak_bytes, memory);
  }
  EXPECT_THROW(schedule(0.1e9), InputError);
}

TEST_F(ThesisGrid, FollowsTheUsersChoices) {
  EXPECT_EQ(schedule(80e9, {.cohort = 1}).cohorts.size(), 171);
  EXPECT_EQ(schedule(80e9, {.cohort = 1, .streams = 171}).streams, 171);
  EXPECT_EQ(schedule(80e9, {.cohort = 1}).streams, 32);
  EXPECT_EQ(schedule(80e9, {.streams = 2}).streams, 2);
  EXPECT_GE(schedule(80e9, {}, 8).cohorts.size(), 8);
}

TEST_F(ThesisGrid, KeepsItsWidthsWhenResumed) {
  const int width = schedule(80e9).cohorts.back().width;  // of the first run's shape
  for (size_t i = 1; i < runs_.size(); ++i) runs_[i].is_over = true;
  const Schedule rest = schedule(80e9);
  ASSERT_EQ(run_count(rest), 1);
  EXPECT_EQ(rest.cohorts.front().width, width);
}

}  // namespace
}  // namespace evs
