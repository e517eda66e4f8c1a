#include <ranges>

#include "host/cli/selftest/reference.h"

namespace evs::reference {
namespace {

Mat affine(const Mat& x, const Mat& weight, const Mat& bias) {
  return x * weight.transpose() + repeat(bias, x.rows());
}

/// One stage on one batch: the constructor is the forward pass.
class Stage {
 public:
  Stage(const Config& config, const Weights& weights, const std::string& name, Mat input,
        const Mat& noise, Mode mode)
      : weights_(weights),
        prefix_(name + "."),
        normalization_(config.text(prefix_ + "normalization")),
        input_(std::move(input)) {
    const float units =
        config.text("loss.over_units") == "mean" ? config.real(prefix_ + "units") : 1;
    const std::map<std::string, std::pair<Activation, float>> activations{
        {"sigmoid", {Activation::kSigmoid, 0}},
        {"softplus", {Activation::kSoftplus, 0}},
        {"leaky_relu", {Activation::kLeakyRelu, config.real(prefix_ + "slope")}},
        {"relu", {Activation::kLeakyRelu, 0}},
        {"linear", {Activation::kLeakyRelu, 1}}};
    const auto [activation, slope] = activations.at(config.text(prefix_ + "activation"));
    settings_ = {activation,
                 config.flag(prefix_ + "learn_gain"),
                 config.real(prefix_ + "noise"),
                 slope,
                 config.real(prefix_ + "beta"),
                 config.real(prefix_ + "metabolic_weight") / units};
    Mat sum = input_ * get("skip.weight").transpose();
    if (config.text(prefix_ + "map") == "residual") {
      hidden_ = affine(input_, get("hidden.weight"), get("hidden.bias")).cwiseMax(0);
      sum += hidden_ * get("residual.weight").transpose();
    }
    if (normalization_ != "none") pool_ = get("normalization.roots").cwiseAbs2();
    used_ = mode == Mode::kTraining ? batch_statistics(sum) : running();
    forward_ =
        stage_forward(sum, used_, get("norm.weight"), get("norm.bias"), noise, settings_, pool_);
  }

  [[nodiscard]] const Mat& output() const { return forward_.output; }
  [[nodiscard]] double cost() const {
    return settings_.cost_weight * forward_.cost.sum() / static_cast<double>(input_.rows());
  }

  /// Returns the gradient at the stage's input.
  Mat backward(const Mat& d_output, EvsnetBatch& batch) const {
    const StageGradients d =
        stage_backward(d_output, forward_, get("norm.weight"), settings_, pool_);
    batch.gradients[prefix_ + "norm.weight"] = d.d_gain;
    batch.gradients[prefix_ + "norm.bias"] = d.d_shift;
    batch.gradients[prefix_ + "skip.weight"] = d.d_sum.transpose() * input_;
    if (normalization_ == "learned")
      batch.gradients[prefix_ + "normalization.roots"] =
          2 * d.d_pool.cwiseProduct(get("normalization.roots"));
    const Statistics updated = updated_running(running(), used_, input_.rows());
    batch.running[prefix_ + "norm.running_mean"] = updated.mean;
    batch.running[prefix_ + "norm.running_var"] = updated.variance;
    if (hidden_.size() == 0) return d.d_sum * get("skip.weight");
    const Mat d_hidden = relu_backward(d.d_sum * get("residual.weight"), hidden_);
    batch.gradients[prefix_ + "residual.weight"] = d.d_sum.transpose() * hidden_;
    batch.gradients[prefix_ + "hidden.weight"] = d_hidden.transpose() * input_;
    batch.gradients[prefix_ + "hidden.bias"] = sum_over_rows(d_hidden);
    return d.d_sum * get("skip.weight") + d_hidden * get("hidden.weight");
  }

 private:
  [[nodiscard]] const Mat& get(const char* name) const { return weights_.at(prefix_ + name); }
  [[nodiscard]] Statistics running() const {
    return {get("norm.running_mean"), get("norm.running_var")};
  }

  const Weights& weights_;
  std::string prefix_;
  std::string normalization_;
  Mat input_;
  StageSettings settings_;
  Mat hidden_;  ///< these two are empty in a stage that has no use for them
  Mat pool_;
  Statistics used_;
  StageOutput forward_;
};

bool is_penalized(const std::string& name) {
  return name.ends_with(".weight") && !name.ends_with("norm.weight");
}

void add_penalty(const Config& config, const Weights& weights, EvsnetBatch& batch) {
  double count = 0;
  for (const auto& [name, weight] : weights)
    count += is_penalized(name) ? static_cast<double>(weight.size()) : 0;
  const double share = config.text("loss.over_weights") == "mean" ? 1 / count : 1;
  const double l2 = share * config.number("loss.l2");
  const double l1 = share * config.number("loss.l1");
  for (const auto& [name, weight] : weights) {
    if (!is_penalized(name)) continue;
    batch.loss += penalty(weight, l2, l1);
    batch.gradients[name] += penalty_gradient(weight, l2, l1);
  }
}

}  // namespace

EvsnetBatch evsnet(const Config& config, const Weights& weights, const Mat& patches, Mode mode,
                   int64_t step) {
  const auto rows = patches.rows();
  const auto noise = [&](Site training, Site validation, Eigen::Index cols) -> Mat {
    if (mode == Mode::kEncoding) return Mat::Zero(rows, cols);
    const Site site = mode == Mode::kTraining ? training : validation;
    return normals({config.seed("seed"), static_cast<uint64_t>(step), site}, rows, cols);
  };
  Mat input = patches + config.number("input_noise") *
                            noise(Site::kInput, Site::kValidationInput, patches.cols());
  // The numbers of the stages' sites, in training and in validation. Stored runs depend on them.
  constexpr std::array<std::pair<int, int>, 6> kSites{
      {{1, 4}, {2, 5}, {16, 17}, {18, 19}, {20, 21}, {22, 23}}};
  EvsnetBatch batch;
  std::vector<Stage> stages;
  for (const auto part : std::views::split(config.text("stages"), ',')) {
    const std::string name(part.begin(), part.end());
    const auto [training, validation] = kSites.at(stages.size());
    stages.emplace_back(config, weights, name, input,
                        noise(static_cast<Site>(training), static_cast<Site>(validation),
                              config.integer(name + ".units")),
                        mode);
    batch.outputs[name] = input = stages.back().output();
    batch.loss += stages.back().cost();
  }
  const Mat& last = stages.back().output();
  batch.estimate = affine(last, weights.at("decoder.weight"), weights.at("decoder.bias"));
  const Mat error = batch.estimate - patches;
  const auto divisor =
      static_cast<double>(config.text("loss.over_pixels") == "mean" ? error.size() : rows);
  batch.reconstruction = error.squaredNorm() / divisor;
  batch.loss += batch.reconstruction;
  if (mode != Mode::kTraining) return batch;

  const Mat d_estimate = 2 * error / divisor;
  batch.gradients["decoder.weight"] = d_estimate.transpose() * last;
  batch.gradients["decoder.bias"] = sum_over_rows(d_estimate);
  Mat d_output = d_estimate * weights.at("decoder.weight");
  for (const Stage& stage : std::views::reverse(stages)) d_output = stage.backward(d_output, batch);
  add_penalty(config, weights, batch);
  return batch;
}

}  // namespace evs::reference
