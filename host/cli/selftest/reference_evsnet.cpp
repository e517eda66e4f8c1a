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
      : weights_(weights), prefix_(name + "."), input_(std::move(input)) {
    const float units =
        config.text("loss.over_units") == "mean" ? config.real(prefix_ + "units") : 1;
    const bool sigmoid = config.text(prefix_ + "activation") == "sigmoid";
    settings_ = {sigmoid ? Activation::kSigmoid : Activation::kLeakyRelu,
                 config.flag(prefix_ + "learn_gain"),
                 config.real(prefix_ + "noise"),
                 config.real(prefix_ + "slope"),
                 config.real(prefix_ + "beta"),
                 config.real(prefix_ + "metabolic_weight") / units};
    hidden_ = affine(input_, get("hidden.weight"), get("hidden.bias")).cwiseMax(0);
    const Mat sum =
        hidden_ * get("residual.weight").transpose() + input_ * get("skip.weight").transpose();
    used_ = mode == Mode::kTraining ? batch_statistics(sum) : running();
    forward_ = stage_forward(sum, used_, get("norm.weight"), get("norm.bias"), noise, settings_);
  }

  [[nodiscard]] const Mat& output() const { return forward_.output; }
  [[nodiscard]] double cost() const {
    return settings_.cost_weight * forward_.cost.sum() / static_cast<double>(input_.rows());
  }

  /// Returns the gradient at the stage's input.
  Mat backward(const Mat& d_output, EvsnetBatch& batch) const {
    const StageGradients d = stage_backward(d_output, forward_, get("norm.weight"), settings_);
    const Mat d_hidden = relu_backward(d.d_sum * get("residual.weight"), hidden_);
    batch.gradients[prefix_ + "norm.weight"] = d.d_gain;
    batch.gradients[prefix_ + "norm.bias"] = d.d_shift;
    batch.gradients[prefix_ + "residual.weight"] = d.d_sum.transpose() * hidden_;
    batch.gradients[prefix_ + "skip.weight"] = d.d_sum.transpose() * input_;
    batch.gradients[prefix_ + "hidden.weight"] = d_hidden.transpose() * input_;
    batch.gradients[prefix_ + "hidden.bias"] = sum_over_rows(d_hidden);
    const Statistics updated = updated_running(running(), used_, input_.rows());
    batch.running[prefix_ + "norm.running_mean"] = updated.mean;
    batch.running[prefix_ + "norm.running_var"] = updated.variance;
    return d.d_sum * get("skip.weight") + d_hidden * get("hidden.weight");
  }

 private:
  [[nodiscard]] const Mat& get(const char* name) const { return weights_.at(prefix_ + name); }
  [[nodiscard]] Statistics running() const {
    return {get("norm.running_mean"), get("norm.running_var")};
  }

  const Weights& weights_;
  std::string prefix_;
  Mat input_;
  StageSettings settings_;
  Mat hidden_;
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
  const Mat input = patches + config.number("input_noise") *
                                  noise(Site::kInput, Site::kValidationInput, patches.cols());
  const Stage retina(config, weights, "retina", input,
                     noise(Site::kRetina, Site::kValidationRetina, config.integer("retina.units")),
                     mode);
  const Stage v1(config, weights, "v1", retina.output(),
                 noise(Site::kV1, Site::kValidationV1, config.integer("v1.units")), mode);

  EvsnetBatch batch{.retina = retina.output(), .v1 = v1.output()};
  batch.estimate = affine(v1.output(), weights.at("decoder.weight"), weights.at("decoder.bias"));
  const Mat error = batch.estimate - patches;
  const auto divisor =
      static_cast<double>(config.text("loss.over_pixels") == "mean" ? error.size() : rows);
  batch.reconstruction = error.squaredNorm() / divisor;
  batch.loss = batch.reconstruction + retina.cost() + v1.cost();
  if (mode != Mode::kTraining) return batch;

  const Mat d_estimate = 2 * error / divisor;
  batch.gradients["decoder.weight"] = d_estimate.transpose() * v1.output();
  batch.gradients["decoder.bias"] = sum_over_rows(d_estimate);
  retina.backward(v1.backward(d_estimate * weights.at("decoder.weight"), batch), batch);
  add_penalty(config, weights, batch);
  return batch;
}

}  // namespace evs::reference
