// Sparse coding. Both models infer a sparse code for a dictionary of unit atoms, and move each atom
// towards the residual in proportion to its coefficient. They differ in the inference.

#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

class Dictionary : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    Program program{
        product(drive_, w_.input, transposed(weight_)),
        affine(inhibition_, w_.constant(to_array(MatrixXd::Identity(weight_.rows, weight_.rows))),
               1),
        product(inhibition_, weight_, transposed(weight_), -1, 1)};
    program += infer();
    return program += {product(estimate_, sparse(code_), weight_)};
  }

  Program measure() override {
    const Matrix costs = w_.like(code_);
    Program program = measure_error(residual_, estimate_);
    if (config_.has("threshold")) program += measure_activity(code_);
    return program += {cost_of_code(costs), AddUp{w_.totals("sparsity_cost", costs.cols), costs}};
  }

  [[nodiscard]] Program learn(float rate) const override { return move_atoms(code_, rate); }

  void conclude(Averages& metrics) const override {
    metrics["sparsity_cost"] *= cost_weight();
    metrics["loss"] = metrics["reconstruction"] / 2 + metrics["sparsity_cost"];
  }

 protected:
  [[nodiscard]] Program move_atoms(const Matrix& shares, float rate) const {
    return {
        product(weight_, transposed(shares), residual_, rate / static_cast<float>(w_.rows()), 1),
        NormalizeRows{weight_}};
  }

  /// From drive_ and inhibition_ to code_.
  virtual Program infer() = 0;
  [[nodiscard]] virtual Map cost_of_code(const Matrix& out) const = 0;
  [[nodiscard]] virtual double cost_weight() const = 0;

  float time_step_ = config_.real("time_step");
  float lambda_ = config_.real("lambda");
  Matrix weight_ = w_["weight"];
  Matrix inhibition_ = w_.matrix(weight_.rows, weight_.rows);  ///< identity - the atoms' overlaps
  Matrix drive_ = w_.batch(weight_.rows);
  Matrix code_ = w_.like(drive_);
  Matrix estimate_ = w_.like(w_.input);
  Matrix residual_ = w_.like(w_.input);
};

/// The locally competitive algorithm (Rozell et al. 2008).
class Lca final : public Dictionary {
 public:
  using Dictionary::Dictionary;

 private:
  /// It follows the potential less the drive, so that a step is one product and one threshold.
  Program infer() override {
    const Matrix rest = w_.like(code_);
    Program program{affine(rest, drive_, time_step_ - 1), threshold(rest)};
    for (int i = 1; i < config_.integer("steps"); ++i) {
      program +=
          {product(rest, sparse(code_), inhibition_, time_step_, 1 - time_step_), threshold(rest)};
    }
    return program;
  }

  [[nodiscard]] Map threshold(const Matrix& rest) const {
    const Rule signed_rule = hard_ ? Rule::kHardThreshold : Rule::kSoftThreshold;
    const bool rectified = config_.text("threshold") == "non_negative";
    return map(code_, rectified ? Rule::kRectify : signed_rule, {rest, drive_},
               {lambda_, INFINITY});
  }

  [[nodiscard]] Map cost_of_code(const Matrix& out) const override {
    return map(out, hard_ ? Rule::kNonzero : Rule::kMagnitude, {code_});
  }
  [[nodiscard]] double cost_weight() const override {
    return hard_ ? lambda_ * lambda_ / 2 : lambda_;
  }

  bool hard_ = config_.text("threshold") == "hard";
};

/// Olshausen and Field (1996). Their atom is ours times a length, and their coefficient ours over
/// it. The lengths adapt so that all of their coefficients have the same variance.
class SparseCoding final : public Dictionary {
 public:
  using Dictionary::Dictionary;

  [[nodiscard]] Program learn(float rate) const override {
    constexpr float kForgetting = 0.095F;
    constexpr float kAdaptation = 0.04F;  // 0.02 for a length, and these are squared
    Program program{map(scratch_, Rule::kQuotient, {code_, squared_length_})};
    program += move_atoms(scratch_, rate);
    const Matrix& variance = w_["variance"];
    return program +=
           {times(scratch_, scratch_, code_),
            product(variance, ones_, scratch_, kForgetting / static_cast<float>(w_.rows()),
                    1 - kForgetting),
            map(squared_length_, Rule::kPowerGain, {squared_length_, variance},
                {kAdaptation, 1 / sigma_squared_}),
            // A short atom is used less and would shrink further, so lengths have a floor.
            map(squared_length_, Rule::kClamp, {squared_length_}, {0.25F, 1e3F})};
  }

 private:
  /// Gradient descent on the energy, with the cost's part taken implicitly, which keeps it stable.
  Program infer() override {
    Program program{affine(code_, drive_, 0)};
    for (int i = 0; i < config_.integer("steps"); ++i) {
      program += {mix(scratch_, 1 - time_step_, code_, time_step_, drive_),
                  product(scratch_, code_, inhibition_, time_step_, 1),
                  map(code_, Rule::kCauchyShrink, {scratch_, code_, squared_length_},
                      {2 * time_step_ * lambda_, sigma_squared_})};
    }
    return program;
  }

  [[nodiscard]] Map cost_of_code(const Matrix& out) const override {
    return map(out, Rule::kLogPenalty, {code_, squared_length_}, {1 / sigma_squared_});
  }
  [[nodiscard]] double cost_weight() const override { return lambda_; }

  float sigma_squared_ = config_.real("sigma") * config_.real("sigma");
  Matrix squared_length_ = w_["squared_length"];
  Matrix scratch_ = w_.like(code_);
  Matrix ones_ = w_.ones(1, w_.rows());
};

Tensors first_atoms(const Config& config, const Array& data) {
  Random random = first_random(config);
  return {{"weight", to_array(random_unit_rows(random, config.integer("units"), data.cols()))}};
}

Definition dictionary(const std::string& name, const std::string& title, Schema settings,
                      double epochs, double rate) {
  settings.insert(
      settings.end(),
      {units_setting(200), whole_setting("steps", 100, 1, 10000, "steps of inference"),
       real_setting("time_step", 0.1, 1e-6, 1,
                    "of inference, in time constants; lower it if the atoms overlap much")});
  return {.name = name,
          .settings = settings,
          .defaults = on_log_patches("whiten", "none",
                                     {{"train.batch_size", 100.0},
                                      {"data.patches", 50000.0},
                                      {"train.epochs", epochs},
                                      {"train.learning_rate", rate}}),
          .metrics = {"reconstruction", "sparsity_cost"},
          .layers = {code_layer(title, "the dictionary's atoms"), reconstruction_layer()},
          .first_state = first_atoms};
}

}  // namespace

ModelType lca() {
  Definition definition = dictionary("lca", "LCA",
                                     {choice_setting("threshold", {"soft", "hard", "non_negative"},
                                                     "from potential to coefficient"),
                                      real_setting("lambda", 0.3, 0, 1000, "the threshold")},
                                     8, 3);
  definition.metrics.emplace_back("active");
  definition.make_learner = make<Lca>;
  return model_type(definition);
}

ModelType sparse_coding() {
  Definition definition =
      dictionary("sparse-coding", "Sparse coding",
                 {real_setting("lambda", 0.12, 0, 1000,
                               "weight of the cost, beside half of the squared error"),
                  real_setting("sigma", 0.316, 1e-6, 1000,
                               "the cost's scale, and the coefficients' standard deviation")},
                 20, 2);
  definition.first_state = [](const Config& config, const Array& data) {
    Tensors state = first_atoms(config, data);
    state["squared_length"] = filled(config.integer("units"), 1);
    state["variance"] = filled(config.integer("units"), std::pow(config.number("sigma"), 2));
    return state;
  };
  definition.defaults.emplace_back("steps", 60.0);
  definition.make_learner = make<SparseCoding>;
  return model_type(definition);
}

}  // namespace evs::classic
