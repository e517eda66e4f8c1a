#include <gmock/gmock.h>
#include <unistd.h>

#include "evs/analysis.h"
#include "evs/train.h"
#include "host/io/npy.h"
#include "host/runs/summary.h"
#include "tests/host/in_memory.h"

namespace evs {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Fit, ReportsEachEpochAndPausesWithoutATrace) {
  Fit fit(tiny("evsnet"), two_images(), kOneCore);
  EXPECT_EQ(fit.model().caution, "it has not been trained");
  std::vector<Progress> seen;
  fit.train([&](const Progress& progress) { return seen.emplace_back(progress).epochs_done < 2; });
  ASSERT_EQ(fit.epochs_done(), 2);
  EXPECT_EQ(seen[1].epochs, 4);
  EXPECT_TRUE(std::isnan(measurement(seen[0].metrics[0], "validation_loss")));
  EXPECT_GT(measurement(seen[1].metrics[0], "validation_loss"), 0);
  EXPECT_EQ(fit.model().history.rows(), 2);
  fit.train();
  EXPECT_TRUE(fit.done());
  EXPECT_EQ(fit.epoch().epochs_done, 4);
  EXPECT_EQ(fit.model().weights, trained(tiny("evsnet"), two_images()).weights);
}

TEST(Fit, AMemberThatDivergesLeavesTheOthersAsTheyWere) {
  const Config wild = tiny("pca", {"train.learning_rate=1e6"});
  Fit fit({wild, tiny("pca")}, two_images(), kOneCore);
  fit.train();
  EXPECT_THAT([&] { std::ignore = fit.model(0); },
              ThrowsMessage<TrainingFailed>(HasSubstr("stopped being finite")));
  EXPECT_EQ(fit.model(1).weights, trained(tiny("pca"), two_images()).weights);
  EXPECT_THROW(Fit(wild, two_images(), kOneCore).train(), TrainingFailed);
}

TEST(Fit, RefusesWhatCannotBeMeant) {
  const auto refusal = [](const std::vector<Config>& members, const Data& data) -> std::string {
    try {
      Fit(members, data, kOneCore).train();
    } catch (const InputError& error) {
      return error.what();
    }
    return "";
  };
  EXPECT_THAT(refusal({}, {}), HasSubstr("at least one"));
  EXPECT_THAT(refusal({tiny("lca"), tiny("lca", {"units=3"})}, {}), HasSubstr("must share units"));
  EXPECT_THAT(refusal({tiny("lca"), tiny("pca")}, {}), HasSubstr("must share model"));
  EXPECT_THAT(refusal({tiny("complex-cells")}, {}), HasSubstr("needs a source"));
  EXPECT_THAT(refusal({tiny("lca", {"data.transfer=srgb"})}, two_images()), HasSubstr("no effect"));
  EXPECT_THAT(refusal({default_config("evsnet")}, Data::signals(smooth_noise({900, 16}))),
              HasSubstr("patches for evsnet"));
  Fit fit(tiny("lca"), two_images(), kOneCore);
  EXPECT_THROW(std::ignore = fit.model(1), InputError);
  EXPECT_THROW(fit.restore({Checkpoint{}}), InputError);
}

TEST(Fit, ARefusedRestoreChangesNothing) {
  const std::vector members{tiny("pca"), tiny("pca", {"seed=1"})};
  Fit first(members, two_images(), kOneCore);
  std::vector<Checkpoint> saved;
  first.train([&](const Progress& progress) {
    saved = {first.checkpoint(0), first.checkpoint(1)};
    EXPECT_EQ(first.model(1).history.rows(), progress.epochs_done);
    return progress.epochs_done < 2;
  });
  std::vector<Checkpoint> damaged = saved;
  damaged[1].state.at("weight").values.pop_back();
  Fit second(members, two_images(), kOneCore);
  EXPECT_THROW(second.restore(damaged), InputError);
  EXPECT_EQ(second.epochs_done(), 0);
  second.restore(saved);
  second.train();
  EXPECT_EQ(second.model(1).weights, trained(members[1], two_images()).weights);
  EXPECT_THAT([&] { Fit(members, Data(), kOneCore).restore(saved); },
              ThrowsMessage<InputError>(HasSubstr("the data that")));
}

TEST(Fit, SettingsFromReadyPatchesPrepareImagesAsTheModelDoes) {
  Config config = default_config("lca");
  config.set("train.epochs", 1);
  config.set("units", 3);
  EXPECT_THROW(std::ignore = config.flag("units"), InputError);
  const Model first = trained(config, Data::patches(smooth_noise({300, 4, 4})));
  EXPECT_EQ(first.config.text("data.filter"), "none");
  EXPECT_EQ(trained(first.config, two_images()).config.text("data.filter"), "whiten");
}

TEST(Model, RefusesDamagedInputsAndParts) {
  const auto source = std::make_shared<const Model>(trained(tiny("lca"), two_images()));
  const Model model = trained(tiny("complex-cells", {"data.frames=2"}), two_images(), source);
  const auto encodes = [](const Model& with, const Array& inputs) {
    return with.encode(inputs, "complex", kOneCore).rows();
  };
  Array inputs({3, 5, 5});
  EXPECT_EQ(encodes(model, inputs), 3);
  EXPECT_EQ(encodes(model, Array({5, 5})), 1);
  EXPECT_THROW(encodes(model, Array({3, 1, 25})), InputError);
  Model broken = model;
  broken.source = nullptr;
  EXPECT_THROW(encodes(broken, inputs), InputError);
  broken = model;
  broken.sample = {};
  EXPECT_THROW(analyze(broken, kOneCore), InputError);
  inputs.values.back() = NAN;
  EXPECT_THROW(encodes(model, inputs), InputError);
  inputs.values.pop_back();
  EXPECT_THROW(encodes(model, inputs), InputError);
  EXPECT_THROW(analyze(inputs, kOneCore), InputError);
}

TEST(Model, ScalesItsInputsAsItDidItsOwnPatches) {
  Array patches = smooth_noise({900, 4, 4});
  const std::vector<std::string> few{"units=3", "train.epochs=2"};
  const Array expected =
      trained(resolve_config({"pca"}, few), Data::patches(patches)).encode(patches, "code");
  for (float& value : patches.values) value *= 4;
  Config config = resolve_config({"pca"}, few);
  config.set("data.scale", 0.25);
  const Model model = trained(config, Data::patches(patches));
  EXPECT_EQ(model.encode(patches, "code"), expected);
  EXPECT_THROW(std::ignore = model.encode(patches, "v1"), InputError);
  EXPECT_THROW(std::ignore = model.encode(Array({3, 5, 5}), "code"), InputError);
  EXPECT_THROW(std::ignore = model.fields("reconstruction"), InputError);
}

TEST(Analysis, TellsGratingsUnderAWindowFromNoise) {
  Array gabors({3, 16, 16});
  for (int i = 0; i < std::ssize(gabors.values); ++i) {
    const std::div_t pixel = std::div(i % 256, 16);
    const double radius = std::hypot(pixel.rem - 7.5, pixel.quot - 7.5);
    gabors.values[i] =
        static_cast<float>(std::sin(1.2 * (pixel.rem - 7.5)) * std::exp(-radius * radius / 14));
  }
  EXPECT_EQ(measurement(analyze(gabors, kOneCore).measurements, "filters_oriented"), 1);
  const Analysis noise = analyze(smooth_noise({3, 16, 16}), kOneCore);
  EXPECT_EQ(measurement(noise.measurements, "filters_oriented"), 0);
  EXPECT_EQ(noise.units.rows.size(), 3);
  EXPECT_THROW(analyze(Array({3, 16})), InputError);
}

class BesideAFolder : public testing::Test {
 protected:
  BesideAFolder() { fs::create_directories(root_); }
  ~BesideAFolder() override { fs::remove_all(root_); }

  fs::path root_ = fs::temp_directory_path() / ("evs-fit-" + std::to_string(getpid()));
};

TEST_F(BesideAFolder, AFitGivesWhatTrainStores) {
  const Array patches = smooth_noise({700, 6, 6});
  write_npy(root_ / "patches.npy", patches);
  const TrainOptions options{.configs = {"quick"},
                             .settings = {"retina.units=5", "v1.units=6", "train.epochs=6"},
                             .data = {root_ / "patches.npy"},
                             .out = root_ / "run",
                             .compute = kOneCore};
  Observer silent;
  train(options, silent);
  const Model stored = load_model(options.out);
  const Model model =
      trained(resolve_config(options.configs, options.settings), Data::patches(patches));
  EXPECT_EQ(model.config, stored.config);
  EXPECT_EQ(model.weights, stored.weights);
  EXPECT_EQ(model.fields("retina"), stored.fields("retina"));
  EXPECT_EQ(model.encode(patches, "v1", kOneCore), encode(options.out, patches, "v1", kOneCore));
  const Measurements kept = read_summary(RunFolder(options.out)).measurements;
  const Measurements found = analyze(model, kOneCore).measurements;
  EXPECT_GT(found.size(), 70);
  for (const auto& [name, value] : found)
    EXPECT_THAT(measurement(kept, name), testing::NanSensitiveDoubleEq(value)) << name;
}

TEST_F(BesideAFolder, AStopAndAFailureHaveTypesOfTheirOwn) {
  struct Impatient : Observer {
    void epoch(const Progress& progress) override { stop = progress.epochs_done == 2; }
  } observer;
  TrainOptions options{.configs = {"foldiak"}, .out = root_ / "stopped", .compute = kOneCore};
  EXPECT_THROW(train(options, observer), Stopped);
  EXPECT_EQ(read_summary(RunFolder(options.out)).epochs_done, 2);
  Observer silent;
  options = {.configs = {"pca"},
             .settings = {"data.patches=999", "train.learning_rate=1e6"},
             .out = root_ / "failed"};
  EXPECT_THROW(train(options, silent), TrainingFailed);
}

}  // namespace
}  // namespace evs
