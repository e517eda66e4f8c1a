// Whole steps of EVSNet, through the same programs and graphs as training.

#include <Eigen/Cholesky>

#include "host/cli/selftest/trial.h"
#include "host/models/model_type.h"

namespace evs::selftest {
namespace {

namespace ref = reference;

constexpr int kSize = 5;
constexpr int kBatch = 12;

/// One way to compute a step, and how close it must come to the reference.
struct Path {
  std::string setting = "train.stage_product=auto";
  double loss_error = 1e-5;
  double gradient_error = 1e-4;
  double least_weight = 0;  ///< a tensor that starts at zero is judged as if it were this large
  std::vector<std::string> network;  ///< the settings in which it departs from the thesis's
};

/// Six stages, with both maps and every activation.
const std::vector<std::string> kDeep{"stages=retina,lgn,v1,v2,v3,v4",
                                     "lgn.units=9",
                                     "lgn.map=linear",
                                     "lgn.activation=softplus",
                                     "v2.units=6",
                                     "v2.activation=linear",
                                     "v3.units=11",
                                     "v3.activation=softplus",
                                     "v4.units=13",
                                     "v4.activation=relu",
                                     "v4.map=linear"};
const std::vector<std::string> kLinearCells{"retina.map=linear", "v1.map=linear"};
const std::vector<std::string> kNormalized{
    "retina.normalization=fixed", "retina.normalization_pool=0.2", "v1.normalization=learned",
    "v1.normalization_pool=0.05"};

/// A few ReLUs change side, which moves a gradient far more than rounding does. fused_cases.cpp
/// holds each kernel to a tighter bound.
const Path kFused{"train.precision=fp16", 1e-3, 0.15, 0.1};

bool is_matrix(const std::string& name) {
  return name.ends_with(".weight") && !name.ends_with("norm.weight");
}

/// Two models that differ in all that members of a cohort may.
std::vector<Config> mixed_cohort(const Path& path) {
  std::vector<std::string> shared{
      "data.patch_size=5",       "retina.units=7",       "v1.units=10", "train.batch_size=12",
      "train.schedule=constant", "train.precision=fp32", path.setting};
  shared.append_range(path.network);
  std::vector<std::string> other{"seed=9",
                                 "input_noise=0.3",
                                 "retina.activation=leaky_relu",
                                 "retina.noise=0.5",
                                 "retina.slope=0.2",
                                 "retina.beta=5",
                                 "retina.learn_gain=false",
                                 "v1.activation=sigmoid",
                                 "v1.noise=1",
                                 "loss.l1=0.5",
                                 "v1.metabolic_weight=0.01",
                                 "loss.over_pixels=mean",
                                 "loss.l2=3",
                                 "loss.over_units=sum",
                                 "loss.over_weights=mean",
                                 "train.learning_rate=1e-3",
                                 "train.encoder_rate=0.5",
                                 "train.decoder_rate=1.5"};
  other.append_range(shared);
  return {resolve_config({}, shared), resolve_config({}, other)};
}

Array random_patches(Trial& t, int count) {
  Array patches({count, kSize, kSize});
  const Mat values = t.random(kSize * kSize, count, 0, 1);
  std::ranges::copy(values.reshaped(), patches.values.begin());
  return patches;
}

ref::Weights to_weights(const Tensors& tensors) {
  ref::Weights weights;
  for (const auto& [name, tensor] : tensors) weights[name] = ref::to_mat(tensor);
  return weights;
}

struct Setup {
  Setup(Trial& t, int batches, const Path& path)
      : configs(mixed_cohort(path)),
        data{random_patches(t, batches * kBatch + 5), random_patches(t, 2 * kBatch + 3), {}},
        resident(t.backend(), std::make_shared<const Dataset>(data)),
        cohort(model_of(configs[0]).make_cohort(t.backend(), configs, resident)) {}

  [[nodiscard]] int batches() const { return data.training.rows() / kBatch; }

  [[nodiscard]] Mat batch(int member, int epoch, int index) const {
    const auto order = ref::epoch_order(configs[member].seed("seed"), epoch, data.training.rows());
    const auto first = order.begin() + int64_t{index} * kBatch;
    return ref::to_mat(data.training.copy())(std::vector(first, first + kBatch), Eigen::all);
  }

  std::vector<Config> configs;
  Dataset data;
  ResidentData resident;
  std::unique_ptr<Cohort> cohort;
};

/// Adam's first update is nearly a sign function, but its first moment is a tenth of the gradient.
void gradients(Trial& t, const Path& path) {
  const Setup s(t, 1, path);
  const std::vector before{to_weights(s.cohort->weights(0)), to_weights(s.cohort->weights(1))};
  const std::vector<Metrics> metrics = s.cohort->advance(0, false);
  for (int m = 0; m < 2; ++m) {
    const auto expected =
        ref::evsnet(s.configs[m], before[m], s.batch(m, 0, 0), ref::Mode::kTraining, 0);
    const ref::Weights after = to_weights(s.cohort->state(m));
    t.expect("loss", metrics[m][0], expected.loss, path.loss_error);
    t.expect("reconstruction", metrics[m][1], expected.reconstruction, path.loss_error);
    for (const auto& [name, gradient] : expected.gradients) {
      t.expect("gradient of " + name, 10 * after.at("adam.first_moment." + name), gradient,
               path.gradient_error);
    }
    for (const auto& [name, running] : expected.running)
      t.expect(name, after.at(name), running, path.loss_error);
  }
}

// A hidden unit that is on for a whole batch has a bias whose gradient is exactly zero, and a fresh
// Adam would scale the rounding error in it up to a full step. So the second moments start here.
constexpr float kDamping = 1e-4F;

void damp_adam(Cohort& cohort, int member) {
  Tensors state = cohort.state(member);
  for (auto& [name, tensor] : state) {
    if (name.starts_with("adam.second_moment.")) std::ranges::fill(tensor.values, kDamping);
  }
  cohort.restore(member, state);
}

/// The mean loss of each epoch, as the reference trains `weights`.
std::vector<double> reference_training(const Setup& s, int member, ref::Weights& weights,
                                       int epochs) {
  const Config& config = s.configs[member];
  std::map<std::string, ref::AdamState> adam;
  for (const auto& [name, weight] : weights) {
    adam[name] = {weight, 0 * weight, Mat::Constant(weight.rows(), weight.cols(), kDamping)};
  }
  std::vector<double> losses(epochs);
  for (int step = 0; step < epochs * s.batches(); ++step) {
    const Mat patches = s.batch(member, step / s.batches(), step % s.batches());
    const auto batch = ref::evsnet(config, weights, patches, ref::Mode::kTraining, step);
    losses[step / s.batches()] += batch.loss / s.batches();
    for (const auto& [name, running] : batch.running) weights[name] = running;
    for (const auto& [name, gradient] : batch.gradients) {
      const double share = is_matrix(name)
                               ? config.number(name.starts_with("decoder") ? "train.decoder_rate"
                                                                           : "train.encoder_rate")
                               : 1;
      ref::adam(adam[name], gradient, share * config.number("train.learning_rate"), step + 1);
      weights[name] = adam[name].parameters;
    }
  }
  return losses;
}

/// Long enough for a direct step and for both graphs, across the end of an epoch.
void training(Trial& t, const Path& path) {
  const Setup s(t, 19, path);
  for (int m = 0; m < 2; ++m) damp_adam(*s.cohort, m);
  std::vector weights{to_weights(s.cohort->weights(0)), to_weights(s.cohort->weights(1))};
  const std::vector metrics{s.cohort->advance(0, true), s.cohort->advance(1, false)};
  for (int m = 0; m < 2; ++m) {
    const std::vector<double> losses = reference_training(s, m, weights[m], 2);
    for (int epoch = 0; epoch < 2; ++epoch)
      t.expect("loss", metrics[epoch][m][0], losses[epoch], path.loss_error);
    for (const auto& [name, tensor] : to_weights(s.cohort->weights(m))) {
      const Mat& expected = weights[m].at(name);
      const double size = std::max(expected.cwiseAbs().maxCoeff(), path.least_weight);
      t.expect_within(name, (tensor - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>() / size,
                      path.gradient_error);
    }
  }
}

void validation(Trial& t, const Path& path) {
  const Setup s(t, 2, path);
  const std::vector<Metrics> metrics = s.cohort->advance(0, true);
  const Mat patches = ref::to_mat(s.data.validation.copy());
  for (int m = 0; m < 2; ++m) {
    const ref::Weights weights = to_weights(s.cohort->weights(m));
    double loss = 0;
    for (int64_t first = 0; first < patches.rows(); first += kBatch) {
      const Mat part = patches.middleRows(first, std::min<int64_t>(kBatch, patches.rows() - first));
      const double share = static_cast<double>(part.rows()) / static_cast<double>(patches.rows());
      loss += share *
              ref::evsnet(s.configs[m], weights, part, ref::Mode::kValidation, first / kBatch).loss;
    }
    const auto last = metrics[m].end();  // the penalty, and then the validation's loss and error
    const double penalty = last[-3];
    t.expect("validation loss", last[-2], loss + penalty, path.loss_error);
  }
}

void encoding(Trial& t, const Path& path) {
  const Setup s(t, 2, path);
  s.cohort->advance(0, false);
  const Array patches = random_patches(t, 515);
  for (int m = 0; m < 2; ++m) {
    const Tensors weights = s.cohort->weights(m);
    const Model model{s.configs[m], input_shape(s.configs[m]), weights};
    const Responder respond = model_of(model.config).make_responder(t.backend(), model, {});
    const auto expected = ref::evsnet(s.configs[m], to_weights(weights), ref::to_mat(patches),
                                      ref::Mode::kEncoding, 0);
    for (const auto& [name, output] : expected.outputs)
      t.expect(name, ref::to_mat(respond(patches, name)), output);
    t.expect("reconstruction", ref::to_mat(respond(patches, "reconstruction")), expected.estimate);
  }
}

void fields(Trial& t, const Path& path) {
  const Setup s(t, 6, path);
  s.cohort->advance(0, false);
  const auto got = s.cohort->fields();
  const Mat patches = ref::to_mat(s.data.training.copy()).topRows(int64_t{s.batches()} * kBatch);
  for (int m = 0; m < 2; ++m) {
    const ref::Weights weights = to_weights(s.cohort->weights(m));
    for (const auto& [name, fitted] : std::span(got[m]).first(got[m].size() - 1)) {
      Mat y(patches.rows(), fitted.rows());
      for (int64_t b = 0; b < s.batches(); ++b) {
        const Mat part = patches.middleRows(b * kBatch, kBatch);
        y.middleRows(b * kBatch, kBatch) =
            ref::evsnet(s.configs[m], weights, part, ref::Mode::kValidation, b).outputs.at(name);
      }
      y -= ref::repeat(ref::batch_statistics(y).mean, y.rows());
      const Mat covariance =
          y.transpose() * y / y.rows() + 1e-4 * Mat::Identity(y.cols(), y.cols());
      const Mat decoder = covariance.llt().solve(y.transpose() * patches / y.rows());
      t.expect("the fields of " + name, ref::to_mat(fitted), decoder, 1e-4);
    }
    t.expect("the last fields", ref::to_mat(got[m].back().fields),
             weights.at("decoder.weight").transpose(), 0);
  }
}

/// A restored cohort starts with a direct step where the first one replays a graph. Fitting fields
/// and checking a checkpoint in between must leave no trace either.
void resuming(Trial& t, const Path& path) {
  const Setup s(t, 3, path);
  s.cohort->advance(0, true);
  const auto resumed = model_of(s.configs[0]).make_cohort(t.backend(), s.configs, s.resident);
  for (int m = 0; m < 2; ++m) resumed->restore(m, s.cohort->state(m));
  s.cohort->fields();
  for (const CheckedState& state : s.cohort->begin_checkpoint(2).get())
    t.expect_within("a checkpoint, where " + state.fault, state.fault.empty() ? 0 : 1, 0);
  const std::vector<Metrics> expected = s.cohort->advance(1, false);
  const std::vector<Metrics> got = resumed->advance(1, false);
  for (int m = 0; m < 2; ++m) {
    t.expect("loss", got[m][0], expected[m][0], 0);
    const ref::Weights state = to_weights(resumed->state(m));
    for (const auto& [name, tensor] : to_weights(s.cohort->state(m)))
      t.expect(name, state.at(name), tensor, 0);
  }
}

}  // namespace

std::vector<Case> evsnet_cases() {
  const auto on = [](auto test, const Path& path) { return [=](Trial& t) { test(t, path); }; };
  const auto with = [](Path path, const std::vector<std::string>& network) {
    path.network = network;
    return path;
  };
  return {
      {"evsnet_gradients_fused", on(gradients, {"train.stage_product=fused"})},
      {"evsnet_gradients_library", on(gradients, {"train.stage_product=cublas"})},
      {"evsnet_training", on(training, {})},
      {"evsnet_validation", on(validation, {})},
      {"evsnet_encoding", on(encoding, {})},
      {"evsnet_fields", on(fields, {})},
      {"evsnet_deep_gradients", on(gradients, with({}, kDeep))},
      {"evsnet_deep_validation", on(validation, with({}, kDeep))},
      {"evsnet_deep_encoding", on(encoding, with({}, kDeep))},
      {"evsnet_deep_fields", on(fields, with({}, kDeep))},
      {"evsnet_linear_training", on(training, with({}, kLinearCells))},
      {"evsnet_normalized_gradients", on(gradients, with({}, kNormalized))},
      {"evsnet_normalized_training", on(training, with({}, kNormalized))},
      {"evsnet_normalized_validation", on(validation, with({}, kNormalized))},
      {"evsnet_normalized_encoding", on(encoding, with({}, kNormalized))},
      {"evsnet_normalized_resuming_is_exact", on(resuming, with({}, kNormalized))},
      {"fp16_evsnet_deep_gradients", on(gradients, with(kFused, kDeep)), Precision::kFp16},
      {"fp16_evsnet_deep_validation", on(validation, with(kFused, kDeep)), Precision::kFp16},
      {"fp16_evsnet_linear_gradients", on(gradients, with(kFused, kLinearCells)), Precision::kFp16},
      {"evsnet_resuming_is_exact", on(resuming, {})},
      {"fp16_evsnet_gradients", on(gradients, kFused), Precision::kFp16},
      {"fp16_evsnet_training", on(training, kFused), Precision::kFp16},
      {"fp16_evsnet_validation", on(validation, kFused), Precision::kFp16},
      {"fp16_evsnet_resuming_is_exact", on(resuming, kFused), Precision::kFp16}};
}

}  // namespace evs::selftest
