// Hebbian learning of the principal components: Oja's subspace rule, and Sanger's rule, which also
// puts them in order.

#include "host/models/parts.h"

namespace evs::models {

enum class HebbianRule : uint8_t { kSanger, kOja };

struct PcaSettings : ModelSection {
  int units = width(36);
  HebbianRule rule =
      choice<HebbianRule>("rule", {"sanger", "oja"}, Role::kShape,
                          "`sanger` finds the components in order, and `oja` their span");
};

class PcaLearner final : public LearnerWith<PcaSettings> {
 public:
  using LearnerWith::LearnerWith;

  Program respond(Layers& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    return {subtract(centred_, w_.input, w_["mean"]), product(code_, centred_, transposed(weight_)),
            product(estimate_, code_, weight_), add(estimate_, estimate_, w_["mean"])};
  }

  Program measure() override { return measure_error(w_, w_.like(w_.input), estimate_); }

  /// Unit i moves by y_i (x - Σ y_k w_k), where k runs over all units, or over those up to i.
  Program learn() override {
    MatrixXd mask = MatrixXd::Ones(weight_.rows, weight_.rows);
    if (shared_.rule == HebbianRule::kSanger) mask = mask.triangularView<Eigen::Lower>();
    const Matrix overlaps = w_.matrix(weight_.rows, weight_.rows);
    const Matrix change = w_.like(weight_);
    // Dividing by the total variance makes one rate suit data on any scale.
    const Coefficient step = w_.per_sample(w_.rate / w_.weights.fetch("variance", 0).values[0]);
    return {product(overlaps, transposed(code_), code_),
            multiply(overlaps, overlaps, w_.constant(to_array(mask))),
            product(change, transposed(code_), centred_),
            add_product(change, overlaps, weight_, -1), mix(weight_, 1, weight_, step, change)};
  }

 private:
  Matrix weight_ = w_["weight"];
  Matrix centred_ = w_.like(w_.input);
  Matrix code_ = w_.batch(weight_.rows);
  Matrix estimate_ = w_.like(w_.input);
};

class Pca final : public ModelWith<PcaLearner> {
 public:
  Pca()
      : ModelWith({.name = "pca",
                   .settings = schema_of<PcaSettings, StepSettings>(),
                   .defaults = on_log_patches("standardize", "centered",
                                              {{"data.check_scale", false},
                                               {"train.epochs", 100.0},
                                               {"train.learning_rate", 1.5}}),
                   .layers = code_and_reconstruction("PCA", "the learned weight vectors"),
                   .from_data = {"mean", "variance"}}) {}

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    const DataMoments& moments = data.moments();
    Random random = first_random(config);
    return {{"weight",
             to_array(0.1 * random_unit_rows(random, PcaSettings{config}.units, data.inputs()))},
            {"mean", to_flat_array(moments.mean)},
            {"variance", filled(1, moments.covariance.trace())}};
  }

  void check_own(const Config& config) const override {
    const int units = PcaSettings{config}.units;
    if (const int inputs = input_shape(config).size(); units > inputs) {
      throw InputError("the inputs have only " + std::to_string(inputs) +
                       " principal components, and units is " + std::to_string(units));
    }
  }
};

template const ModelType* instance<Pca>();

}  // namespace evs::models
