#include <gmock/gmock.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/data/dataset.h"
#include "tests/host/in_memory.h"

namespace evs {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Dataset samples_of(Config config, const Data& data, int threads = 1) {
  adapt_to_data(config, data);
  return load_dataset(config, data, threads);
}

TEST(InputShape, PutsOneWholeSampleInARow) {
  const InputShape clip{.frames = 4, .colours = 3, .height = 5, .width = 5};
  EXPECT_EQ(clip.rows(9), (Shape{9, 4, 3, 5, 5}));
  EXPECT_EQ(clip.size(), 300);
  EXPECT_EQ(clip.frame().rows(9), (Shape{9, 3, 5, 5}));
  EXPECT_EQ((InputShape{.channels = 64}.rows(9)), (Shape{9, 64}));
}

TEST(Data, PatchesAreCutFromTheImagesThatWereGiven) {
  Array ramp({40, 50});
  std::ranges::iota(ramp.values, 0);
  const Dataset set = samples_of(tiny("evsnet", {"data.normalization=none"}), Data::images({ramp}));
  ASSERT_EQ(set.training.shape, (Shape{130, 5, 5}));
  for (int i = 0; i < set.training.rows(); ++i) {
    const auto patch = set.training.row(i);
    EXPECT_EQ(patch[24] - patch[0], 4 * 50 + 4);
  }
  EXPECT_EQ(set.origin.kind, DataKind::kImages);
}

TEST(Data, SamplesDependOnTheSeedAndNotOnTheThreads) {
  const auto hash = [](const char* seed, int threads) {
    return samples_of(tiny("lca", {seed}), two_images(), threads).origin.hash;
  };
  EXPECT_EQ(hash("data.seed=0", 1), hash("data.seed=0", 3));
  EXPECT_NE(hash("data.seed=0", 1), hash("data.seed=1", 1));
}

TEST(Data, ASequenceIsOneRow) {
  const Dataset set =
      samples_of(tiny("complex-cells", {"data.frames=3", "data.drift=0"}), two_images());
  ASSERT_EQ(set.training.shape, (Shape{130, 3, 5, 5}));
  const auto still = set.validation.row(20);
  EXPECT_TRUE(std::ranges::equal(still.first(25), still.last(25)));
  EXPECT_EQ(set.sample().shape, (Shape{21, 5, 5}));
  EXPECT_TRUE(std::ranges::equal(set.sample().row(20), still.first(25)));
}

TEST(Data, TheCallerSaysWhetherASquareNumberOfValuesIsAPatch) {
  const Array rows = smooth_noise({200, 64});
  const Dataset patches = samples_of(default_config("ica"), Data::patches(rows));
  const Dataset signals = samples_of(default_config("ica"), Data::signals(rows));
  EXPECT_EQ(patches.training.shape, (Shape{180, 8, 8}));
  EXPECT_EQ(signals.shape, InputShape{.channels = 64});
  EXPECT_EQ(signals.validation.copy(), rows.take_rows(180, 20));
}

TEST(Data, ArraysThatCannotBeMeantAreRefused) {
  EXPECT_THAT([] { Data::patches(Array({20, 10})); },
              ThrowsMessage<InputError>(HasSubstr("[20, 10]")));
  EXPECT_THROW(Data::patches(Array({20, 2, 8})), InputError);
  EXPECT_THROW(Data::patches(Array({0, 4, 4})), InputError);
  EXPECT_THROW(Data::patches(Array()), InputError);
  EXPECT_THROW(Data::signals(Array({20, 4, 4})), InputError);
  EXPECT_THROW(Data::images({}), InputError);
  EXPECT_THROW(Data::images({Array({9, 9, 3})}), InputError);
  Array cut_short({20, 4});
  cut_short.values.pop_back();
  EXPECT_THROW(Data::signals(cut_short), InputError);
  Array broken({20, 4});
  broken.values[7] = NAN;
  EXPECT_THAT([&] { Data::signals(broken); }, ThrowsMessage<InputError>(HasSubstr("not finite")));
}

TEST(Roles, DecideWhatRunsShare) {
  const Config base = default_config("evsnet");
  const auto changes = [&](const char* setting) {
    const Config other = resolve_config({}, {setting});
    return std::tuple(data_key(other) != data_key(base),
                      other.canonical(kCohortRoles) != base.canonical(kCohortRoles),
                      identity_of(other) != identity_of(base));
  };
  EXPECT_EQ(changes("data.seed=1"), std::tuple(true, true, true));
  EXPECT_EQ(changes("v1.units=9"), std::tuple(false, true, true));
  EXPECT_EQ(changes("v1.noise=9"), std::tuple(false, false, true));
  EXPECT_EQ(changes("train.checkpoint_every=3"), std::tuple(false, true, false));
  EXPECT_EQ(changes("analysis.resamples=99"), std::tuple(false, false, false));
  EXPECT_EQ(data_key(base), base.canonical("data."));  // sweep.json files its hashes under this
}

struct Before : Section {
  int size = whole("data.size", 3, {1, 9}, Role::kData, "");
};

struct After : Section {
  Before before{*this};
  bool mirrored = flag("data.mirrored", false, Role::kData, "", added(false));
};

TEST(Roles, ANewSettingAtItsFormerValueChangesNoNameOrKey) {
  const Schema before = schema_of<Before>();
  const Schema after = schema_of<After>();
  Config config(after);
  EXPECT_EQ(config.canonical(), Config(before).canonical());
  EXPECT_EQ(data_key(config), data_key(Config(before)));
  config.set("data.mirrored", true);
  EXPECT_TRUE(After{config}.mirrored);
  EXPECT_NE(data_key(config), data_key(Config(before)));
}

}  // namespace
}  // namespace evs
