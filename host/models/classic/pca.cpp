// Hebbian learning of the principal components: Oja's subspace rule, and Sanger's rule, which also
// puts them in order.

#include "evs/error.h"
#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

class Pca final : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    return {mix(centred_, 1, w_.input, -1, w_["mean"]),
            product(code_, centred_, transposed(weight_)), product(estimate_, code_, weight_),
            mix(estimate_, 1, estimate_, 1, w_["mean"])};
  }

  Program measure() override { return measure_error(w_.like(w_.input), estimate_); }

  /// Unit i moves by y_i (x - Σ y_k w_k), where k runs over all units, or over those up to i.
  [[nodiscard]] Program learn(float rate) const override {
    // Dividing by the total variance makes one rate suit data on any scale.
    const float step = rate / variance_ / static_cast<float>(w_.rows());
    return {product(overlaps_, transposed(code_), code_), times(overlaps_, overlaps_, mask_),
            product(change_, transposed(code_), centred_),
            product(change_, overlaps_, weight_, -1, 1), mix(weight_, 1, weight_, step, change_)};
  }

 private:
  [[nodiscard]] MatrixXd rule_mask() const {
    MatrixXd all = MatrixXd::Ones(weight_.rows, weight_.rows);
    if (config_.text("rule") == "oja") return all;
    return all.triangularView<Eigen::Lower>();
  }

  Matrix weight_ = w_["weight"];
  float variance_ = w_.fetch("variance").values[0];
  Matrix mask_ = w_.constant(to_array(rule_mask()));
  Matrix centred_ = w_.like(w_.input);
  Matrix code_ = w_.batch(weight_.rows);
  Matrix estimate_ = w_.like(w_.input);
  Matrix overlaps_ = w_.like(mask_);
  Matrix change_ = w_.like(weight_);
};

Tensors first_state(const Config& config, const Array& data) {
  const DataMoments moments = moments_of(data);
  Random random = first_random(config);
  return {
      {"weight", to_array(0.1 * random_unit_rows(random, config.integer("units"), data.cols()))},
      {"mean", to_vector(moments.mean)},
      {"variance", filled(1, moments.covariance.trace())}};
}

void check(const Config& config) {
  check_batches(config);
  if (config.integer("units") <= input_size(config)) return;
  throw InputError("the inputs have only " + std::to_string(input_size(config)) +
                   " principal components, and units is " + to_text(config.get("units")));
}

}  // namespace

ModelType pca() {
  ModelType type = model_type(
      {.name = "pca",
       .settings = {units_setting(36),
                    choice_setting("rule", {"sanger", "oja"},
                                   "`sanger` finds the components in order, and `oja` their span")},
       .defaults = on_log_patches(
           "standardize", "centered",
           {{"data.check_scale", false}, {"train.epochs", 100.0}, {"train.learning_rate", 1.5}}),
       .metrics = {"reconstruction"},
       .layers = {code_layer("PCA", "the learned weight vectors"), reconstruction_layer()},
       .first_state = first_state,
       .make_learner = make<Pca>});
  type.check = check;
  return type;
}

}  // namespace evs::classic
