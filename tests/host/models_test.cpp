// What holds for every model in the registry.

#include <gtest/gtest.h>

#include "host/config/schema.h"
#include "host/models/model_type.h"
#include "tests/host/in_memory.h"

namespace evs {
namespace {

std::vector<std::string> model_names() {
  std::vector<std::string> names;
  for (const ModelType* type : model_types()) names.push_back(type->definition.name);
  return names;
}

Value another_value(const Setting& setting, const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return !*flag;
  if (!setting.choices.empty()) return setting.choices[value == Value(setting.choices[0]) ? 1 : 0];
  const double number = std::get<double>(value);
  if (setting.whole) return number + 1;
  return number == 0 ? 0.05 : 0.5 * number;
}

class EveryModel : public testing::TestWithParam<std::string> {
 protected:
  /// In these, all of a model's settings have something to do.
  static Config busy_config() {
    static const std::map<std::string, std::vector<std::string>> more{
        {"evsnet", {"retina.activation=leaky_relu", "train.split_units=false"}},
        {"karklin-simoncelli", {"sharpen_from=1"}},
        {"topographic-ica", {"components=16"}},
        {"complex-cells", {"data.frames=3"}}};
    return tiny(GetParam(),
                more.contains(GetParam()) ? more.at(GetParam()) : std::vector<std::string>{});
  }

  Fit fit_of(const std::vector<Config>& members) { return {members, data_, kOneCore, source_}; }

  Data data_ = GetParam() == "foldiak" ? Data() : two_images();
  std::shared_ptr<const Model> source_ =
      takes_source(busy_config()) ? std::make_shared<const Model>(trained(tiny("lca"), data_))
                                  : nullptr;
};

TEST_P(EveryModel, LearnsInACohortWhatItLearnsAlone) {
  std::vector members{busy_config()};
  const IdleSettings idle = model_of(members[0]).idle_settings(members[0]);
  for (const Setting& setting : model_of(members[0]).schema) {
    if (setting.role != Role::kPerMember || idle.contains(setting.key)) continue;
    Config member = members[0];
    member.set(setting.key, another_value(setting, member.get(setting.key)));
    members.push_back(member);
  }
  Fit together = fit_of(members);
  together.train();
  int unlike_the_first = 0;
  for (int i = 0; i < std::ssize(members); ++i) {
    const Model alone = trained(members[i], data_, source_);
    const Model member = together.model(i);
    EXPECT_EQ(member.weights, alone.weights) << i;
    EXPECT_TRUE(same_bits(member.history, alone.history)) << i;
    const std::string layer = alone.layers().front();
    EXPECT_EQ(member.fields(layer), alone.fields(layer)) << i;
    unlike_the_first += member.weights == together.model(0).weights ? 0 : 1;
  }
  EXPECT_GE(unlike_the_first, 2);
}

TEST_P(EveryModel, GoesOnExactlyFromACheckpoint) {
  Fit first = fit_of({busy_config()});
  first.epoch();
  Fit second = fit_of({busy_config()});
  second.restore({first.checkpoint()});
  second.train();
  const Model whole = trained(busy_config(), data_, source_);
  EXPECT_EQ(second.model().weights, whole.weights);
  EXPECT_TRUE(same_bits(second.model().history, whole.history));
}

TEST_P(EveryModel, EncodesEachPatchByItself) {
  const Model model = trained(busy_config(), data_, source_);
  Array many = smooth_noise(model.shape.rows(600));
  std::ranges::copy(model.sample.row(3), many.row(599).begin());
  for (const std::string& layer : model.layers()) {
    const Array all = model.encode(many, layer, kOneCore, Preparation::kAsIs);
    const Array one =
        model.encode(model.sample.take_rows(3, 1), layer, kOneCore, Preparation::kAsIs);
    ASSERT_EQ(all.shape, (Shape{600, one.cols()}));
    for (int unit = 0; unit < one.cols(); ++unit)
      EXPECT_NEAR(all.row(599)[unit], one.values[unit], 1e-4) << layer;
  }
}

INSTANTIATE_TEST_SUITE_P(InMemory, EveryModel, testing::ValuesIn(model_names()));

/// The seeds' first atoms overlap by different amounts, so a long step is cut in two for only some.
TEST(Lca, MembersThatNeedDifferentSubstepsDoNotAffectEachOther) {
  std::vector<Config> members;
  members.reserve(8);
  for (int seed = 0; seed < 8; ++seed)
    members.push_back(tiny("lca", {"time_step=0.75", "seed=" + std::to_string(seed)}));
  Fit together(members, two_images(), kOneCore);
  together.train();
  int never_cut = 0;
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(together.model(i).weights, trained(members[i], two_images()).weights);
    const auto first_loss = [&](bool stable) {
      members[i].set("stable_steps", stable);
      return Fit(members[i], two_images(), kOneCore).epoch().metrics[0][0];
    };
    never_cut += first_loss(true) == first_loss(false) ? 1 : 0;
  }
  EXPECT_GT(never_cut, 0);
  EXPECT_LT(never_cut, 8);
}

}  // namespace
}  // namespace evs
