// Földiák (1990): Hebbian feedforward weights, anti-Hebbian lateral ones, and thresholds that keep
// each unit's firing rare.

#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

constexpr float kTimeStep = 0.1F;

class Foldiak final : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    const Matrix drive = w_.like(code_);
    const Matrix target = w_.like(code_);
    Program program{product(drive, w_.input, transposed(weight_)),
                    mix(drive, 1, drive, -1, threshold_), affine(code_, drive, 0)};
    for (int i = 0; i < config_.integer("steps"); ++i) {
      program += {product(target, code_, lateral_),
                  map(target, Rule::kSigmoid, {target, drive}, {config_.real("gain"), 1}),
                  mix(code_, 1 - kTimeStep, code_, kTimeStep, target)};
    }
    return program +=
           {map(code_, Rule::kAbove, {code_}, {0.5F}), product(estimate_, code_, weight_),
            map(estimate_, Rule::kClamp, {estimate_}, {-INFINITY, 1})};
  }

  Program measure() override {
    Program program = measure_error(w_.like(w_.input), estimate_);
    return program += measure_activity(code_);
  }

  /// The rules are summed over a batch, which is one pattern by default.
  [[nodiscard]] Program learn(float rate) const override {
    const float p = config_.real("firing_rate");
    const auto rows = static_cast<float>(w_.rows());
    const float alpha = rate * config_.real("lateral_ratio");
    const float gamma = rate * config_.real("threshold_ratio");
    const Matrix ones = ones_.col_range(0, weight_.cols);
    return {product(lateral_, transposed(code_), code_, -alpha, 1),
            affine(lateral_, lateral_, 1, alpha * rows * p * p),
            map(lateral_, Rule::kClamp, {lateral_}, {-INFINITY, 0}),
            times(lateral_, lateral_, off_diagonal_),
            product(wins_, transposed(code_), ones),
            map(weight_, Rule::kProduct, {wins_, weight_, weight_}, {-rate, 1}),
            product(weight_, transposed(code_), w_.input, rate, 1),
            product(threshold_, transposed(ones_.col_range(0, 1)), code_, gamma, 1),
            affine(threshold_, threshold_, 1, -gamma * rows * p)};
  }

 private:
  Matrix weight_ = w_["weight"];
  Matrix lateral_ = w_["lateral"];
  Matrix threshold_ = w_["threshold"];
  Matrix off_diagonal_ =
      w_.constant(to_array(1 - MatrixXd::Identity(weight_.rows, weight_.rows).array()));
  Matrix ones_ = w_.ones(w_.rows(), weight_.cols);
  Matrix code_ = w_.batch(weight_.rows);
  Matrix estimate_ = w_.like(w_.input);
  Matrix wins_ = w_.like(weight_);
};

/// The paper's warm-up moves only the thresholds, until each unit fires as often as it should. With
/// no lateral weights yet, that is a quantile of its drive.
Tensors first_state(const Config& config, const Array& data) {
  Random random = first_random(config);
  MatrixXd weight(config.integer("units"), data.cols());
  for (double& value : weight.reshaped()) value = random.uniform();
  weight.rowwise().normalize();
  MatrixXd drives = to_matrix(data.take_rows(0, std::min(data.rows(), 1000))) * weight.transpose();
  for (auto unit : drives.colwise()) std::ranges::sort(std::span(unit.data(), unit.size()));
  const auto place =
      static_cast<int>((1 - config.number("firing_rate")) * static_cast<double>(drives.rows() - 1));
  return {{"weight", to_array(weight)},
          {"lateral", Array({weight.rows(), weight.rows()})},
          {"threshold", to_vector(drives.row(place))}};
}

}  // namespace

ModelType foldiak() {
  ModelType type = model_type(
      {.name = "foldiak",
       .settings = {units_setting(16),
                    real_setting("firing_rate", 0.125, 0, 1,
                                 "the share of patterns that a unit should fire for"),
                    real_setting("gain", 10, 0, 1000, "steepness of the sigmoid"),
                    real_setting("lateral_ratio", 15, 0, 1000,
                                 "the anti-Hebbian rate, over train.learning_rate"),
                    real_setting("threshold_ratio", 0.3, 0, 1000,
                                 "the thresholds' rate, over train.learning_rate"),
                    whole_setting("steps", 50, 1, 10000,
                                  "steps, of a tenth of a time constant, for the code to settle")},
       .defaults = {{"data.built_in", "bars"},
                    {"data.patch_size", 8.0},
                    {"data.patches", 1000.0},
                    {"data.validation_patches", 1000.0},
                    {"train.batch_size", 1.0},
                    {"train.epochs", 10.0},
                    {"train.learning_rate", 0.02}},
       .metrics = {"reconstruction", "active"},
       .layers = {code_layer("Földiák's network", "the feedforward weights"),
                  reconstruction_layer()},
       .first_state = first_state,
       .make_learner = make<Foldiak>});
  type.descends = false;
  return type;
}

}  // namespace evs::classic
