// Noisy linear-nonlinear neurons that carry as much information as they can at a mean rate of 1
// (Karklin and Simoncelli 2011). docs/models.md gives the objective and its gradient.

#include <numbers>

#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

constexpr float kSharpness = 2.5F;  // of the softplus
constexpr float kForgetting = 0.02F;

class KarklinSimoncelli final : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"code", code_}};
    return {mix(centred_, 1, w_.noisy_input, -1, w_["mean"]),
            product(drive_, centred_, transposed(weight_)),
            map(unscaled_, Rule::kSoftplus, {drive_, bias_}, {kSharpness}),
            map(code_, Rule::kQuotient, {unscaled_, mean_response_})};
  }

  Program measure() override {
    const float input_noise = config_.real("input_noise") * config_.real("input_noise");
    const Matrix signal = w_.like(weight_);
    const Matrix noise = w_.like(weight_);
    Program program{map(sigmoid_, Rule::kSigmoid, {drive_, bias_}, {kSharpness, 1}),
                    map(slope_, Rule::kQuotient, {sigmoid_, mean_response_}),
                    affine(noise, weight_, input_noise),
                    affine(signal, noise, 1),
                    product(signal, weight_, w_["covariance"], 1, 1),
                    AddUp{w_.totals("rate", code_.cols), code_}};
    program += add_channel(signal, "total", 1);
    program += add_channel(noise, "noise", -1);
    updates_ = {w_.adam("weight", d_weight_), w_.adam("bias", d_bias_), NormalizeRows{weight_}};
    return program;
  }

  /// The gradients are of minus the information, plus each neuron's price times its rate.
  [[nodiscard]] Program learn(float /*rate*/) const override {
    const float each = 1 / static_cast<float>(w_.rows());
    const Matrix& price = w_["price"];
    Program program = through_covariances_;
    program += {// At the optimum, a neuron's price is the information that a larger gain would buy.
                product(price, ones_, by_gain_, kForgetting * each, 1 - kForgetting),
                affine(sigmoid_, sigmoid_, kSharpness, -kSharpness),
                times(by_gain_, by_gain_, sigmoid_),
                map(by_gain_, Rule::kProduct, {slope_, price, by_gain_}, {1, 1}),
                product(d_weight_, transposed(by_gain_), centred_, each, 1),
                product(d_bias_, ones_, by_gain_, each),
                product(mean_response_, ones_, unscaled_, kForgetting * each, 1 - kForgetting)};
    return program += updates_;
  }

  /// Raising the weights to a power favours each filter's strongest lobe, which frees it from the
  /// many poor optima in which one neuron serves two places.
  [[nodiscard]] Program prepare(int epoch) const override {
    if (epoch < config_.integer("sharpen_from") || epoch >= config_.integer("sharpen_until"))
      return {};
    return {map(weight_, Rule::kPowerGain, {weight_}, {config_.real("sharpening"), 1}),
            NormalizeRows{weight_}};
  }

  void conclude(Averages& metrics) const override {
    metrics["information"] = (metrics["total"] - metrics["noise"]) / (2 * std::numbers::ln2);
    metrics["loss"] = -metrics["information"];
    metrics["rate"] /= weight_.rows;
  }

 private:
  /// One of the two terms sign/2 ln det(G W S W' G + σ² I), where `spread` is W S.
  Program add_channel(const Matrix& spread, const std::string& metric, float sign) {
    const float output_noise = config_.real("output_noise") * config_.real("output_noise");
    const float keep = through_covariances_.empty() ? 0 : 1;
    const Matrix covariance = w_.matrix(weight_.rows, weight_.rows);
    const Matrix inverses = w_.batch(flattened(covariance).cols);
    const Matrix diagonals = w_.like(code_);
    const Matrix logs = w_.batch(1);
    through_covariances_ +=
        {product(flattened(covariance), ones_, inverses),
         product(d_weight_, covariance, spread, -sign / static_cast<float>(w_.rows()), keep),
         mix(by_gain_, keep, by_gain_, -sign * output_noise, diagonals)};
    return {product(covariance, spread, transposed(weight_)),
            InvertChannel{inverses, diagonals, logs, covariance, slope_, output_noise},
            AddUp{w_.totals(metric, 1), logs}};
  }

  Matrix weight_ = w_["weight"];
  Matrix bias_ = w_["bias"];
  Matrix mean_response_ = w_["mean_response"];  ///< a running mean, which the gain divides by
  Matrix centred_ = w_.like(w_.input);
  Matrix drive_ = w_.batch(weight_.rows);
  Matrix unscaled_ = w_.like(drive_);
  Matrix code_ = w_.like(drive_);
  Matrix sigmoid_ = w_.like(drive_);
  Matrix slope_ = w_.like(drive_);
  Matrix by_gain_ = w_.like(drive_);  ///< the information's derivative by the slope's logarithm
  Matrix d_weight_ = w_.like(weight_);
  Matrix d_bias_ = w_.like(bias_);
  Matrix ones_ = w_.ones(1, w_.rows());
  Program through_covariances_;
  Program updates_;
};

Tensors first_state(const Config& config, const Array& data) {
  const DataMoments moments = moments_of(data);
  Random random = first_random(config);
  const int units = config.integer("units");
  return {{"weight", to_array(random_unit_rows(random, units, data.cols()))},
          {"bias", filled(units, -0.37)},
          {"mean_response", filled(units, 0.3)},
          {"price", filled(units, 0.1)},
          {"mean", to_vector(moments.mean)},
          {"covariance", to_array(moments.covariance)}};
}

}  // namespace

ModelType karklin_simoncelli() {
  ModelType type = model_type(
      {.name = "karklin-simoncelli",
       .settings =
           {units_setting(56, InvertChannel::kLargest),
            real_setting("input_noise", 0.4, 0, 1000,
                         "standard deviation of the noise on each pixel"),
            real_setting("output_noise", 2, 0.01, 1000,
                         "standard deviation of the noise on each response"),
            real_setting("sharpening", 0.5, 0, 4,
                         "each weight is multiplied by its size to this power, between epochs"),
            whole_setting("sharpen_from", 4, 0, 1e6, "the first epoch, from 0, that starts so"),
            whole_setting("sharpen_until", 80, 0, 1e6, "the first later one that does not")},
       .defaults = on_log_patches("standardize", "none",
                                  {{"data.variance", 1.0},
                                   {"data.patches", 16000.0},
                                   {"train.batch_size", 128.0},
                                   {"train.epochs", 120.0},
                                   {"train.learning_rate", 3e-3}}),
       .metrics = {"information", "rate"},
       .layers = {code_layer("Karklin–Simoncelli", "the linear filters")},
       .first_state = first_state,
       .make_learner = make<KarklinSimoncelli>});
  // On fewer patches the filters fit their accidents, and on some scenes drift far from round
  // after the sharpening ends. An epoch keeps its length, since that times the sharpening.
  change_default(type.schema, "data.patches", 128000.0);
  change_default(type.schema, "sharpen_until", 92.0);
  type.longest_epoch = 16000;
  type.memory = [shared = type.memory](const Config& c) {
    return shared(c) +
           2 * sizeof(float) * c.number("train.batch_size") * std::pow(c.number("units") + 48, 2);
  };
  return type;
}

}  // namespace evs::classic
