// Noisy linear-nonlinear neurons that carry as much information as they can at a mean rate of 1
// (Karklin and Simoncelli 2011). docs/models.md gives the objective and its gradient.

#include <numbers>

#include "host/models/parts.h"

namespace evs::models {

constexpr float kSharpness = 2.5F;  // of the softplus
constexpr float kForgetting = 0.02F;

struct InformationSettings : ModelSection {
  int units = width(56, InvertChannel::kLargest);
  double input_noise = pixel_noise(0.4);
  double output_noise = real("output_noise", 2, {0.01, 1000}, Role::kPerMember,
                             "standard deviation of the noise on each response");
  double sharpening = real("sharpening", 0.5, {0, 4}, Role::kPerMember,
                           "each weight is multiplied by its size to this power, between epochs");
  int sharpen_from =
      whole("sharpen_from", 4, {0, 1e6}, Role::kShape, "the first epoch, from 0, that starts so");
  int sharpen_until =
      whole("sharpen_until", 80, {0, 1e6}, Role::kShape, "the first later one that does not");
};

/// One of the information's two terms, sign/2 ln det(G W S W' G + σ² I).
struct Channel {
  std::string metric;
  float sign = 1;
  Matrix spread;  ///< W S
  Matrix covariance;
  Matrix inverses;
  Matrix diagonals;
};

class InformationLearner final : public LearnerWith<InformationSettings> {
 public:
  using LearnerWith::LearnerWith;

  Program respond(Layers& layers) override {
    layers = {{"code", code_}, {drive_of("code"), code_}};
    Program program{subtract(centred_, w_.noisy_input(input_noise_), w_["mean"]),
                    product(drive_, centred_, transposed(weight_)),
                    softplus(unscaled_, {drive_, bias_}, kSharpness),
                    divide(code_, unscaled_, mean_response_)};
    // Training needs no draw of the responses' noise, since the information has a closed form.
    if (!w_.encodes_with_noise()) return program;
    layers["code"] = w_.like(code_);
    return program +=
           {w_.add_noise(layers["code"], code_, each(&Settings::output_noise), Site::kResponse)};
  }

  Program measure() override {
    channels_ = {channel("total", 1), channel("noise", -1)};
    const Matrix& total = channels_[0].spread;
    const Matrix& noise = channels_[1].spread;
    Program program{sigmoid(sigmoid_, {drive_, bias_}, kSharpness),
                    divide(slope_, sigmoid_, mean_response_),
                    affine(noise, weight_, input_noise_ * input_noise_),
                    copy(total, noise),
                    add_product(total, weight_, w_["covariance"]),
                    w_.add_to_metric("rate", code_)};
    for (const Channel& c : channels_) {
      const Matrix logs = w_.batch(1);
      program += {product(c.covariance, c.spread, transposed(weight_)),
                  InvertChannel{c.inverses, c.diagonals, logs, c.covariance, slope_,
                                output_variance_.on_device()},
                  w_.add_to_metric(c.metric, logs)};
    }
    return program;
  }

  /// The gradients are of minus the information, plus each neuron's price times its rate.
  Program learn() override {
    const Coefficient mean = w_.per_sample(1);
    const Scaling running_mean{.scale = kForgetting * mean, .keep = 1 - kForgetting};
    const Matrix price = w_["price"];
    const Matrix d_weight = w_.weights.gradient("weight");
    const Matrix by_gain =
        w_.like(drive_);  // the information's derivative by the slope's logarithm
    Program program;
    for (const Channel& c : channels_) {
      const float keep = program.empty() ? 0 : 1;
      program += {w_.column_sums(flattened(c.covariance), c.inverses),
                  product(d_weight, c.covariance, c.spread,
                          {.scale = w_.per_sample(-c.sign), .keep = keep}),
                  mix(by_gain, keep, by_gain, -c.sign * output_variance_, c.diagonals)};
    }
    // At the optimum, a neuron's price is the information that a larger gain would buy.
    return program += {w_.column_sums(price, by_gain, running_mean),
                       affine(sigmoid_, sigmoid_, kSharpness, -kSharpness),
                       multiply(by_gain, by_gain, sigmoid_),
                       multiply_add(by_gain, slope_, price, by_gain),
                       add_product(d_weight, transposed(by_gain), centred_, mean),
                       w_.column_sums(w_.weights.gradient("bias"), by_gain, {.scale = mean}),
                       w_.column_sums(mean_response_, unscaled_, running_mean),
                       w_.adam(),
                       NormalizeRows{weight_}};
  }

  /// Raising the weights to a power favours each filter's strongest lobe, which frees it from the
  /// many poor optima in which one neuron serves two places.
  Program prepare(int epoch) override {
    if (epoch < shared_.sharpen_from || epoch >= shared_.sharpen_until) return {};
    return {multiply_by_power(weight_, weight_, weight_, sharpening_), NormalizeRows{weight_}};
  }

  void conclude(Averages& metrics, int /*member*/, const Tensors& /*weights*/) const override {
    metrics["information"] = (metrics["total"] - metrics["noise"]) / (2 * std::numbers::ln2);
    metrics["loss"] = -metrics["information"];
    metrics["rate"] /= weight_.rows;
  }

 private:
  Channel channel(const std::string& metric, float sign) {
    const Matrix covariance = w_.matrix(weight_.rows, weight_.rows);
    return {metric,        sign, w_.like(weight_), covariance, w_.batch(flattened(covariance).cols),
            w_.like(code_)};
  }

  Coefficient input_noise_ = each(&Settings::input_noise);
  Coefficient output_variance_ = each(&Settings::output_noise) * each(&Settings::output_noise);
  Coefficient sharpening_ = each(&Settings::sharpening);
  Matrix weight_ = w_["weight"];
  Matrix bias_ = w_["bias"];
  Matrix mean_response_ = w_["mean_response"];  ///< a running mean, which the gain divides by
  Matrix centred_ = w_.like(w_.input);
  Matrix drive_ = w_.batch(weight_.rows);
  Matrix unscaled_ = w_.like(drive_);
  Matrix code_ = w_.like(drive_);
  Matrix sigmoid_ = w_.like(drive_);
  Matrix slope_ = w_.like(drive_);
  std::vector<Channel> channels_;
};

class KarklinSimoncelli final : public ModelWith<InformationLearner> {
 public:
  KarklinSimoncelli()
      : ModelWith({.name = "karklin-simoncelli",
                   .settings = schema_of<InformationSettings, StepSettings>(),
                   .defaults = on_log_patches("standardize", "none",
                                              {{"data.variance", 1.0},
                                               {"data.patches", 16000.0},
                                               {"train.batch_size", 128.0},
                                               {"train.epochs", 120.0},
                                               {"train.learning_rate", 3e-3}}),
                   .layers = {{"code", "Karklin–Simoncelli", "the linear filters", "filters"}},
                   .metrics = {"information", "rate"},
                   .for_adam = {"weight", "bias"},
                   .from_data = {"mean", "covariance"},
                   .longest_epoch = 16000}) {
    // On fewer patches the filters fit their accidents, and on some scenes drift far from round
    // after the sharpening ends. An epoch keeps its length, since that times the sharpening.
    change_default(schema, "data.patches", 128000.0);
    change_default(schema, "sharpen_until", 92.0);
  }

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    const DataMoments& moments = data.moments();
    Random random = first_random(config);
    const int units = InformationSettings{config}.units;
    return {{"weight", to_array(random_unit_rows(random, units, data.inputs()))},
            {"bias", filled(units, -0.37)},
            {"mean_response", filled(units, 0.3)},
            {"price", filled(units, 0.1)},
            {"mean", to_flat_array(moments.mean)},
            {"covariance", to_array(moments.covariance)}};
  }

  [[nodiscard]] std::vector<NoiseSite> noise_sites(const Model& model) const override {
    const InformationSettings settings{model.config};
    return {{"", settings.input_noise}, {"code", settings.output_noise}};
  }

  [[nodiscard]] double memory(const Config& config) const override {
    const double inverses =
        StepSettings{config}.batch_size * std::pow(InformationSettings{config}.units + 48, 2);
    return ModelType::memory(config) + 2 * sizeof(float) * inverses;
  }
};

template const ModelType* instance<KarklinSimoncelli>();

}  // namespace evs::models
