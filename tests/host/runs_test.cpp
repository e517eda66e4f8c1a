// Judgements about a run that are hard to provoke through the command line.

#include <gmock/gmock.h>
#include <unistd.h>

#include "evs/sweep.h"
#include "host/base/memory.h"
#include "host/fit/verdict.h"
#include "host/io/files.h"
#include "host/models/model_type.h"

namespace evs {
namespace {

using testing::HasSubstr;

class InFolder : public testing::Test {
 protected:
  ~InFolder() override { fs::remove_all(root_); }

  void write(const fs::path& file, std::string_view text) {
    fs::create_directories((root_ / file).parent_path());
    write_file(root_ / file, text);
  }

  fs::path root_ = fs::temp_directory_path() / ("evs-test-" + std::to_string(getpid()));
};

TEST_F(InFolder, TheLeastLimitOfEitherKindOfControlGroupHolds) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/slurm/job_7/step\n0::/user/shell\n");
  EXPECT_EQ(control_group_limit(root_), INFINITY);
  write("sys/fs/cgroup/user/shell/memory.max", "max\n");
  write("sys/fs/cgroup/user/memory.max", "9000\n");
  EXPECT_EQ(control_group_limit(root_), 9000);
  write("sys/fs/cgroup/memory/slurm/job_7/step/memory.limit_in_bytes", "9223372036854771712\n");
  write("sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "4000\n");
  write("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
  EXPECT_EQ(control_group_limit(root_), 4000);
}

TEST_F(InFolder, AJobThatALibrarysUserWritesRunsTheProgramAndNotTheUser) {
  const SweepOptions options{.train = {.configs = {"foldiak"}, .out = root_}};
  EXPECT_THAT(read_file(write_slurm_job(options)), HasSubstr("\nevs_cuda sweep --resume"));
}

Verdict verdict_on(const std::vector<float>& losses, const std::vector<std::string>& settings) {
  Config config = resolve_config({"ica"}, settings);
  config.set("train.passes", 1.0);
  Array history({std::ssize(losses), std::ssize(metrics_of(config))});
  for (int epoch = 0; epoch < history.rows(); ++epoch) history.row(epoch)[0] = losses[epoch];
  return judge_training(config, history, {});
}

TEST(Verdict, ALossThatRoseFailsARealAttemptAndMarksATrial) {
  const std::vector<float> rising{-10, -11, -11, -11, -11, -11, -10, -8};
  EXPECT_THAT(verdict_on(rising, {}).fault, HasSubstr("rose from -10 to -8"));
  EXPECT_TRUE(verdict_on(rising, {}).fatal);
  EXPECT_THAT(verdict_on(rising, {"data.patches=300"}).fault, HasSubstr("rose"));
  EXPECT_FALSE(verdict_on(rising, {"data.patches=300"}).fatal);
  EXPECT_TRUE(verdict_on({1, 1e9}, {"data.patches=300"}).fatal);
  EXPECT_EQ(verdict_on({-10, -11, -11, -11, -10, -9.9F}, {}).fault, "");
}

}  // namespace
}  // namespace evs
