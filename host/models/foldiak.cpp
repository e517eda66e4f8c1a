// Földiák (1990): Hebbian feedforward weights, anti-Hebbian lateral ones, and thresholds that keep
// each unit's firing rare.

#include "host/models/parts.h"

namespace evs::models {

constexpr float kTimeStep = 0.1F;

struct FoldiakSettings : ModelSection {
  int units = width(16);
  double firing_rate = real("firing_rate", 0.125, {0, 1}, Role::kPerMember,
                            "the share of patterns that a unit should fire for");
  double gain = real("gain", 10, {0, 1000}, Role::kPerMember, "steepness of the sigmoid");
  double lateral_ratio = real("lateral_ratio", 15, {0, 1000}, Role::kPerMember,
                              "the anti-Hebbian rate, over train.learning_rate");
  double threshold_ratio = real("threshold_ratio", 0.3, {0, 1000}, Role::kPerMember,
                                "the thresholds' rate, over train.learning_rate");
  int steps = whole("steps", 50, {1, 10000}, Role::kShape,
                    "steps, of a tenth of a time constant, for the code to settle");
};

class FoldiakLearner final : public LearnerWith<FoldiakSettings> {
 public:
  using LearnerWith::LearnerWith;

  Program respond(Layers& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    const Coefficient gain = each(&Settings::gain);
    const Matrix drive = w_.like(code_);
    const Matrix target = w_.like(code_);
    Program program{product(drive, w_.input, transposed(weight_)),
                    subtract(drive, drive, threshold_), fill(code_, 0)};
    for (int i = 0; i < shared_.steps; ++i) {
      program += {product(target, code_, lateral_), sigmoid(target, {target, drive}, gain),
                  mix(code_, 1 - kTimeStep, code_, kTimeStep, target)};
    }
    return program += {is_above(code_, code_, 0.5F), product(estimate_, code_, weight_),
                       clamp(estimate_, estimate_, {.high = 1})};
  }

  Program measure() override {
    Program program = measure_error(w_, w_.like(w_.input), estimate_);
    return program += measure_activity(w_, code_);
  }

  /// The rules are summed over a batch, which is one pattern by default.
  Program learn() override {
    const Coefficient p = each(&Settings::firing_rate);
    const auto rows = static_cast<float>(w_.rows());
    const Coefficient alpha = w_.rate * each(&Settings::lateral_ratio);
    const Coefficient gamma = w_.rate * each(&Settings::threshold_ratio);
    const Matrix off_diagonal =
        w_.constant(to_array(1 - MatrixXd::Identity(weight_.rows, weight_.rows).array()));
    const Matrix ones = w_.ones(w_.rows(), weight_.cols);
    const Matrix wins = w_.like(weight_);
    return {add_product(lateral_, transposed(code_), code_, -alpha),
            affine(lateral_, lateral_, 1, alpha * rows * p * p),
            clamp(lateral_, lateral_, {.high = 0}),
            multiply(lateral_, lateral_, off_diagonal),
            product(wins, transposed(code_), ones),
            multiply_add(weight_, wins, weight_, weight_, -w_.rate),
            add_product(weight_, transposed(code_), w_.input, w_.rate),
            add_product(threshold_, transposed(ones.col_range(0, 1)), code_, gamma),
            affine(threshold_, threshold_, 1, -gamma * rows * p)};
  }

 private:
  Matrix weight_ = w_["weight"];
  Matrix lateral_ = w_["lateral"];
  Matrix threshold_ = w_["threshold"];
  Matrix code_ = w_.batch(weight_.rows);
  Matrix estimate_ = w_.like(w_.input);
};

class Foldiak final : public ModelWith<FoldiakLearner> {
 public:
  Foldiak()
      : ModelWith(
            {.name = "foldiak",
             .settings = schema_of<FoldiakSettings, StepSettings>(),
             .defaults = {{"data.built_in", "bars"},
                          {"data.patch_size", 8.0},
                          {"data.patches", 1000.0},
                          {"data.validation_patches", 1000.0},
                          {"train.batch_size", 1.0},
                          {"train.epochs", 10.0},
                          {"train.learning_rate", 0.02}},
             .layers = code_and_reconstruction("Földiák's network", "the feedforward weights"),
             .metrics = {"reconstruction", "active"},
             .descends = false}) {}

  /// The paper's warm-up moves only the thresholds, until each unit fires as often as it should.
  /// With no lateral weights yet, that is a quantile of its drive.
  Tensors first_state(const Config& config, TrainingSet& data) const override {
    Random random = first_random(config);
    MatrixXd weight(FoldiakSettings{config}.units, data.inputs());
    for (double& value : weight.reshaped()) value = random.uniform();
    weight.rowwise().normalize();
    MatrixXd drives = to_matrix(data.samples.take_rows(0, std::min(data.samples.rows(), 1000))) *
                      weight.transpose();
    for (auto unit : drives.colwise()) std::ranges::sort(std::span(unit.data(), unit.size()));
    const auto place = static_cast<int>((1 - FoldiakSettings{config}.firing_rate) *
                                        static_cast<double>(drives.rows() - 1));
    return {{"weight", to_array(weight)},
            {"lateral", Array({weight.rows(), weight.rows()})},
            {"threshold", to_flat_array(drives.row(place))}};
  }
};

template const ModelType* instance<Foldiak>();

}  // namespace evs::models
