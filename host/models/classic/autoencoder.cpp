// One hidden layer and a linear decoder, trained by Adam on the squared error.

#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

class Autoencoder final : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    return {product(code_, w_.noisy_input, transposed(w_["encoder.weight"])), activate(),
            product(estimate_, code_, transposed(w_["decoder.weight"])),
            mix(estimate_, 1, estimate_, 1, w_["decoder.bias"])};
  }

  Program measure() override {
    const float scale = -2 / static_cast<float>(w_.rows());
    const Matrix ones = w_.ones(1, w_.rows());
    const Matrix d_code = w_.like(code_);
    Program updates;
    const auto gradient = [&](const std::string& name, const Factor& a, const Matrix& b) {
      const Matrix sums = w_.like(w_[name]);
      updates.emplace_back(w_.adam(name, sums));
      return product(sums, a, b, scale);
    };
    backward_ = {product(d_code, residual_, w_["decoder.weight"])};
    backward_ += through_activation(d_code);
    backward_ += {gradient("decoder.weight", transposed(residual_), code_),
                  gradient("decoder.bias", ones, residual_),
                  gradient("encoder.weight", transposed(d_code), w_.noisy_input),
                  gradient("encoder.bias", ones, d_code)};
    backward_ += updates;
    return measure_error(residual_, estimate_);
  }

  [[nodiscard]] Program learn(float /*rate*/) const override { return backward_; }

  [[nodiscard]] std::vector<LayerFields> fields() const override {
    return {{"filters", to_array(to_matrix(w_.fetch("decoder.weight")).transpose())}};
  }

 private:
  [[nodiscard]] Map activate() const {
    const Matrix& bias = w_["encoder.bias"];
    if (activation_ == "sigmoid") return map(code_, Rule::kSigmoid, {code_, bias}, {1, 1});
    if (activation_ == "relu") return map(code_, Rule::kRectify, {code_, bias}, {0, INFINITY});
    return mix(code_, 1, code_, 1, bias);
  }

  Program through_activation(const Matrix& d_code) {
    if (activation_ == "linear") return {};
    const Matrix slope = w_.like(code_);
    return {activation_ == "relu" ? map(slope, Rule::kAbove, {code_})
                                  : map(slope, Rule::kProduct, {code_}, {-1, 1}),
            times(d_code, d_code, slope)};
  }

  std::string activation_ = config_.text("activation");
  Matrix code_ = w_.batch(config_.integer("units"));
  Matrix estimate_ = w_.like(w_.input);
  Matrix residual_ = w_.like(w_.input);
  Program backward_;
};

Tensors first_state(const Config& config, const Array& data) {
  Random random = first_random(config);
  const MatrixXd weight = 0.1 * random_unit_rows(random, config.integer("units"), data.cols());
  return {{"encoder.weight", to_array(weight)},
          {"encoder.bias", filled(weight.rows(), 0)},
          {"decoder.weight", to_array(weight.transpose())},
          {"decoder.bias", to_vector(moments_of(data).mean)}};
}

}  // namespace

ModelType autoencoder() {
  return model_type(
      {.name = "autoencoder",
       .settings = {units_setting(36),
                    choice_setting("activation", {"linear", "sigmoid", "relu"},
                                   "the code's nonlinearity"),
                    real_setting("input_noise", 0, 0, 1000,
                                 "standard deviation of the noise on each pixel")},
       .defaults = on_log_patches("standardize", "centered", {{"train.epochs", 40.0}}),
       .metrics = {"reconstruction"},
       .layers = {code_layer("The autoencoder", "the decoder's columns"), reconstruction_layer()},
       .first_state = first_state,
       .make_learner = make<Autoencoder>});
}

}  // namespace evs::classic
