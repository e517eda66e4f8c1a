#include <gmock/gmock.h>

#include <set>

#include "evs/error.h"
#include "host/io/json.h"
#include "host/models/evsnet/thesis_name.h"
#include "host/runs/config_file.h"
#include "host/runs/resolve.h"
#include "host/runs/sweep/sweep_folder.h"

namespace evs {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Config from_text(const std::string& text) {
  return config_from_json(parse_json(text, "file"), "file");
}

TEST(Config, LaterArgumentsOverrideEarlierOnes) {
  const Config config =
      resolve_config({"quick", "R_S_7_9_0.2_1.0_3.0_0.5_4.0", "thesis"}, {"v1.noise=8"});
  EXPECT_EQ(thesis_name(config), "R_S_7_9_0.2_1.0_8.0_0.5_4.0");
  EXPECT_EQ(config.integer("train.epochs"), 1000);
}

TEST(Config, TheBaseIsTheDefaultModelOnTheQuickSchedule) {
  EXPECT_EQ(resolve_config({}), resolve_config({"S_R_100_256_0.1_4.0_0.5_2.0_2.0", "quick"}));
}

TEST(Config, SurvivesBeingStored) {
  const Config config =
      resolve_config({"thesis"}, {"seed=1e15", "input_noise=0.30000000000000004"});
  EXPECT_EQ(from_text(dump_json(config_to_json(config))), config);
}

TEST(Config, ReadsJsonAsEditorsSaveIt) {
  EXPECT_EQ(from_text("\xEF\xBB\xBF{ // note\r\n\"train\": {\"epochs\": 1e3}, /* and */ "
                      "\"v1.units\": 100.0 }\r\n"),
            resolve_config({}, {"train.epochs=1000", "v1.units=100"}));
}

TEST(Config, NamesTheCauseOfAnError) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"retina": {"nosie": 1}})", R"(did you mean "retina.noise")"},
      {R"({"epochs": 1})", R"(did you mean "train.epochs")"},
      {R"({"v1.units": 2.5})", "whole number"},
      {R"({"seed": "1"})", R"(not the text "1")"},
      {R"({"seed": 1, "seed": 2})", "twice"},
      {R"({"v1.noise": 1, "v1": {"noise": 2}})", "twice"},
      {R"({"seed": [1, 2]})", "grid"},
      {R"({"grid": {"seed": [1, 2]}})", "evs_cuda sweep"},
      {std::string(100, '['), "nested"}};
  for (const auto& one : cases) {
    EXPECT_THAT([&] { from_text(one.first); }, ThrowsMessage<InputError>(HasSubstr(one.second)));
  }
}

TEST(Config, TheSweepPresetsHaveTheThesissCounts) {
  const std::map<std::string, size_t> counts{
      {"sweep-input-noise", 27},    {"sweep-default", 36},       {"sweep-double-relu", 36},
      {"sweep-double-sigmoid", 36}, {"sweep-no-bottleneck", 36}, {"table-5-2", 6},
      {"sweep-thesis", 171}};
  for (const auto& [preset, count] : counts) {
    std::set<std::string> names;
    for (const Config& config : resolve_runs(read_request({"thesis", preset}, {}))) {
      names.insert(thesis_name(config));
      EXPECT_EQ(config.integer("train.epochs"), 1000);
    }
    EXPECT_EQ(names.size(), count) << preset;
  }
}

TEST(Config, ARunsNameDependsOnItsOwnSettingsAlone) {
  const auto grid = resolve_runs(read_request({}, {"grid.seed=0,1", "grid.v1.noise=0.5,2"}));
  EXPECT_EQ(run_name(grid[2]), run_name(resolve_config({}, {"seed=1.0"})));
  EXPECT_NE(run_name(grid[2]), run_name(grid[0]));
}

}  // namespace
}  // namespace evs
