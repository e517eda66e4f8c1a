// Temporal prediction (Singer et al. 2018): one layer of sigmoid units learns to predict a movie's
// next frame from a noisy view of the last few, under a cost on the size of every weight.

#include "host/models/parts.h"

namespace evs::models {

struct PredictionSettings : ModelSection {
  int units = width(200);
  double l1 =
      real("l1", 1.2e-5, {0, 1000}, Role::kPerMember,
           "the cost of the weights' absolute sum, beside the mean squared error of a pixel");
  double input_noise = pixel_noise(0.5);
};

/// In training, a row of the input is the past frames and then the next one.
class PredictionLearner final : public LearnerWith<PredictionSettings> {
 public:
  using LearnerWith::LearnerWith;

  Program respond(Layers& layers) override {
    layers = {{"code", code_}, {"prediction", prediction_}};
    return {product(code_, past_, transposed(encoder_)),
            sigmoid(code_, {code_, w_["encoder.bias"]}),
            product(prediction_, code_, transposed(decoder_)),
            add(prediction_, prediction_, w_["decoder.bias"])};
  }

  Program measure() override {
    const Matrix next = w_.like(prediction_);
    const Matrix change = w_.like(prediction_);
    const Matrix squares = w_.like(prediction_);
    const float per_pixel = 1 / static_cast<float>(pixels_);
    return {pick_frame(next, past_.cols),
            subtract(error_, prediction_, next),
            multiply(squares, error_, error_, per_pixel),
            w_.add_to_metric("prediction_error", squares),
            pick_frame(change, past_.cols - pixels_),
            subtract(change, change, next),
            multiply(squares, change, change, per_pixel),
            w_.add_to_metric("copying_error", squares)};
  }

  Program learn() override {
    const Scaling of_mean_error{.scale = w_.per_sample(2 / static_cast<float>(pixels_))};
    const Weights& weights = w_.weights;
    const Matrix d_code = w_.like(code_);
    const Matrix slope = w_.like(code_);
    Adam adam = w_.adam();
    adam.penalized = static_cast<int>(w_["encoder.bias"].data - weights.parameters.data);
    return {product(d_code, error_, decoder_),
            multiply_add(slope, code_, code_, code_, -1),
            multiply(d_code, d_code, slope),
            product(weights.gradient("decoder.weight"), transposed(error_), code_, of_mean_error),
            w_.column_sums(weights.gradient("decoder.bias"), error_, of_mean_error),
            product(weights.gradient("encoder.weight"), transposed(d_code), past_, of_mean_error),
            w_.column_sums(weights.gradient("encoder.bias"), d_code, of_mean_error),
            adam};
  }

  [[nodiscard]] AdamSettings adam_settings(int member) const override {
    return {.l1 = static_cast<float>(members_[member].l1)};
  }

  [[nodiscard]] bool concludes_from_weights() const override { return true; }
  void conclude(Averages& metrics, int member, const Tensors& weights) const override {
    metrics["penalty"] =
        members_[member].l1 * (to_matrix(weights.at("encoder.weight")).lpNorm<1>() +
                               to_matrix(weights.at("decoder.weight")).lpNorm<1>());
    metrics["loss"] = metrics.at("prediction_error") + metrics["penalty"];
  }

  [[nodiscard]] std::vector<LayerFields> fields(const Tensors& weights) const override {
    return {{"filters", weights.at("encoder.weight")}};
  }

 private:
  /// The noiseless frame that starts at that column. No view can start between quads, so this is a
  /// product with a shifted identity.
  Matmul pick_frame(const Matrix& out, int first) {
    const int lead = first % kQuad;
    MatrixXd identity = MatrixXd::Zero(lead + pixels_, pixels_);
    identity.bottomRows(pixels_).setIdentity();
    return product(out, w_.input.col_range(first - lead, lead + pixels_),
                   w_.constant(to_array(identity)));
  }

  Matrix encoder_ = w_["encoder.weight"];
  Matrix decoder_ = w_["decoder.weight"];
  int pixels_ = decoder_.rows;
  Matrix past_ = w_.noisy_input(each(&Settings::input_noise)).col_range(0, encoder_.cols);
  Matrix code_ = w_.batch(shared_.units);
  Matrix prediction_ = w_.batch(pixels_);
  Matrix error_ = w_.like(prediction_);
};

class TemporalPrediction final : public ModelWith<PredictionLearner> {
 public:
  TemporalPrediction()
      : ModelWith(
            {.name = "temporal-prediction",
             .settings = schema_of<PredictionSettings, StepSettings>(),
             .defaults = on_log_patches("whiten", "none",
                                        {{"data.frames", 5.0},
                                         {"data.variance", 1.0},
                                         {"data.patches", 240000.0},
                                         {"train.epochs", 40.0}}),
             .layers = {{"code", "The predictor", "the weights on the past frames", "filters"},
                        {"prediction", "The next frame"}},
             .metrics = {"prediction_error", "copying_error", "penalty"},
             .sequence = "clip_and_next",
             .needs_patches = true}) {}

  [[nodiscard]] std::vector<NoiseSite> noise_sites(const Model& model) const override {
    return {{"", PredictionSettings{model.config}.input_noise}};
  }

  Tensors first_state(const Config& config, TrainingSet& /*data*/) const override {
    Random random = first_random(config);
    const InputShape past = input_shape(config);
    const int units = PredictionSettings{config}.units;
    const int pixels = past.frame().size();
    return {{"encoder.weight", to_array(0.5 * random_unit_rows(random, units, past.size()))},
            {"encoder.bias", filled(units, 0)},
            {"decoder.weight", to_array(0.1 * random_unit_rows(random, units, pixels).transpose())},
            {"decoder.bias", filled(pixels, 0)}};
  }

  /// Adam's penalty covers the start of its parameters, so the weights come before the biases.
  [[nodiscard]] Storage storage(const Config& config, const Tensors& /*tensors*/) const override {
    const InputShape past = input_shape(config);
    const int units = PredictionSettings{config}.units;
    Storage storage;
    storage.parameters.add_matrix("encoder.weight", units, past.size());
    storage.parameters.add_matrix("decoder.weight", past.frame().size(), units);
    storage.parameters.add_vector("encoder.bias", units);
    storage.parameters.add_vector("decoder.bias", past.frame().size());
    return storage;
  }
};

template const ModelType* instance<TemporalPrediction>();

}  // namespace evs::models
