// Every back end is compared with the reference, and the reference with finite differences.

#include "host/cli/selftest/reference.h"

#include <gtest/gtest.h>

#include "host/base/random.h"
#include "host/models/evsnet/layout.h"

namespace evs::reference {
namespace {

class Gradients : public testing::TestWithParam<std::vector<std::string>> {};

TEST_P(Gradients, MatchFiniteDifferences) {
  std::vector<std::string> settings{"data.patch_size=3", "retina.units=4", "v1.units=5"};
  settings.insert(settings.end(), GetParam().begin(), GetParam().end());
  const Config config = resolve_config({}, settings);
  Weights weights;
  for (const auto& [name, tensor] : evsnet::Layout(config).initial_weights(3))
    weights[name] = to_mat(tensor);
  Random random({0, 0, Site::kTest});
  for (auto& [name, tensor] : weights) {
    if (name.ends_with("roots"))
      tensor = tensor.unaryExpr([&](double /*zero*/) { return random.uniform(-1, 1); });
  }
  const Mat patches = Mat::NullaryExpr(7, 9, [&] { return random.uniform(); });
  const auto pass = [&] { return evsnet(config, weights, patches, Mode::kTraining, 5); };

  const Weights gradients = pass().gradients;
  ASSERT_EQ(gradients.size() + pass().running.size(), weights.size());
  constexpr double kStep = 1e-6;
  for (const auto& [name, gradient] : gradients) {
    for (int i = 0; i < gradient.size(); ++i) {
      weights[name](i) += kStep;
      const double above = pass().loss;
      weights[name](i) -= 2 * kStep;
      const double below = pass().loss;
      weights[name](i) += kStep;
      EXPECT_NEAR(gradient(i), (above - below) / (2 * kStep), 1e-6) << name << " " << i;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Reference, Gradients,
    testing::Values(std::vector<std::string>{},
                    std::vector<std::string>{
                        "retina.activation=leaky_relu", "v1.activation=sigmoid",
                        "retina.slope=0.25", "retina.beta=4", "loss.l1=0.5",
                        "loss.over_pixels=mean", "loss.over_units=sum", "loss.over_weights=mean"},
                    std::vector<std::string>{"retina.normalization=learned",
                                             "v1.normalization=learned"},
                    std::vector<std::string>{"stages=retina,v1,v2,v3", "retina.activation=softplus",
                                             "v1.map=linear", "v1.activation=linear", "v2.units=6",
                                             "v2.activation=relu", "v3.units=3"}));

}  // namespace
}  // namespace evs::reference
