// One hidden layer and a linear decoder, trained by Adam on the squared error.

#include "host/models/parts.h"

namespace evs::models {

enum class Nonlinearity : uint8_t { kLinear, kSigmoid, kRelu };

struct AutoencoderSettings : ModelSection {
  int units = width(36);
  Nonlinearity activation = choice<Nonlinearity>("activation", {"linear", "sigmoid", "relu"},
                                                 Role::kShape, "the code's nonlinearity");
  double input_noise = pixel_noise(0);
};

class AutoencoderLearner final : public LearnerWith<AutoencoderSettings> {
 public:
  using LearnerWith::LearnerWith;

  Program respond(Layers& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    return {product(code_, w_.noisy_input(each(&Settings::input_noise)),
                    transposed(w_["encoder.weight"])),
            activate(), product(estimate_, code_, transposed(w_["decoder.weight"])),
            add(estimate_, estimate_, w_["decoder.bias"])};
  }

  Program measure() override { return measure_error(w_, residual_, estimate_); }

  Program learn() override {
    const Scaling of_mean_error{.scale = w_.per_sample(-2)};
    const Weights& weights = w_.weights;
    const Matrix d_code = w_.like(code_);
    Program program{product(d_code, residual_, w_["decoder.weight"])};
    program += through_activation(d_code);
    return program +=
           {product(weights.gradient("decoder.weight"), transposed(residual_), code_,
                    of_mean_error),
            w_.column_sums(weights.gradient("decoder.bias"), residual_, of_mean_error),
            product(weights.gradient("encoder.weight"), transposed(d_code), w_.noisy,
                    of_mean_error),
            w_.column_sums(weights.gradient("encoder.bias"), d_code, of_mean_error), w_.adam()};
  }

  [[nodiscard]] std::vector<LayerFields> fields(const Tensors& weights) const override {
    return {{"filters", to_array(to_matrix(weights.at("decoder.weight")).transpose())}};
  }

 private:
  [[nodiscard]] Map activate() const {
    const Matrix bias = w_["encoder.bias"];
    if (shared_.activation == Nonlinearity::kLinear) return add(code_, code_, bias);
    return shared_.activation == Nonlinearity::kRelu ? rectify(code_, {code_, bias})
                                                     : sigmoid(code_, {code_, bias});
  }

  /// A sigmoid's slope is y - y².
  Program through_activation(const Matrix& d_code) {
    if (shared_.activation == Nonlinearity::kLinear) return {};
    const Matrix slope = w_.like(code_);
    return {shared_.activation == Nonlinearity::kRelu
                ? is_above(slope, code_, 0)
                : multiply_add(slope, code_, code_, code_, -1),
            multiply(d_code, d_code, slope)};
  }

  Matrix code_ = w_.batch(shared_.units);
  Matrix estimate_ = w_.like(w_.input);
  Matrix residual_ = w_.like(w_.input);
};

class ShallowAutoencoder final : public ModelWith<AutoencoderLearner> {
 public:
  ShallowAutoencoder()
      : ModelWith(
            {.name = "autoencoder",
             .settings = schema_of<AutoencoderSettings, StepSettings>(),
             .defaults = on_log_patches("standardize", "centered", {{"train.epochs", 40.0}}),
             .layers = code_and_reconstruction("The autoencoder", "the decoder's columns"),
             .for_adam = {"encoder.weight", "encoder.bias", "decoder.weight", "decoder.bias"}}) {}

  [[nodiscard]] std::vector<NoiseSite> noise_sites(const Model& model) const override {
    return {{"", AutoencoderSettings{model.config}.input_noise}};
  }

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    Random random = first_random(config);
    const MatrixXd weight =
        0.1 * random_unit_rows(random, AutoencoderSettings{config}.units, data.inputs());
    return {{"encoder.weight", to_array(weight)},
            {"encoder.bias", filled(weight.rows(), 0)},
            {"decoder.weight", to_array(weight.transpose())},
            {"decoder.bias", to_flat_array(data.moments().mean)}};
  }
};

template const ModelType* instance<ShallowAutoencoder>();

}  // namespace evs::models
