// Sparse coding. Both models infer a sparse code for a dictionary of unit atoms, and move each atom
// towards the residual in proportion to its coefficient. They differ in the inference.

#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

/// The largest eigenvalue of W W', by power iteration from a fixed start, so that it depends on the
/// weights alone. It errs low by a few percent at most.
double largest_overlap(const Array& atoms) {
  const Eigen::Map<const Eigen::MatrixXf> columns(atoms.values.data(), atoms.cols(), atoms.rows());
  Eigen::VectorXf direction =
      Eigen::ArrayXf::LinSpaced(atoms.cols(), 1, static_cast<float>(atoms.cols())).square().sin();
  for (int i = 0; i < 30; ++i) direction = columns * (columns.transpose() * direction.normalized());
  return direction.norm();
}

class Dictionary : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    substeps_ = stable_substeps();
    return response();
  }

  [[nodiscard]] std::optional<int> batches_between_checks() const override {
    return config_.flag("stable_steps") ? std::optional(50) : std::nullopt;
  }

  std::optional<Program> revised_response() override {
    if (std::exchange(substeps_, stable_substeps()) == substeps_) return std::nullopt;
    return response();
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

  [[nodiscard]] Program overlaps() const {
    return {affine(inhibition_, identity_, 1),
            product(inhibition_, weight_, transposed(weight_), -1, 1)};
  }

  /// From drive_ to code_, in that many steps of that length.
  [[nodiscard]] virtual Program infer(int steps, float time_step) const = 0;
  [[nodiscard]] virtual Map cost_of_code(const Matrix& out) const = 0;
  [[nodiscard]] virtual double cost_weight() const = 0;

  float lambda_ = config_.real("lambda");
  Matrix weight_ = w_["weight"];
  Matrix inhibition_ = w_.matrix(weight_.rows, weight_.rows);  ///< identity - the atoms' overlaps
  Matrix drive_ = w_.batch(weight_.rows);
  Matrix code_ = w_.like(drive_);
  Matrix estimate_ = w_.like(w_.input);
  Matrix residual_ = w_.like(w_.input);

 private:
  [[nodiscard]] Program response() const {
    Program program{product(drive_, w_.input, transposed(weight_))};
    program += infer(config_.integer("steps") * substeps_,
                     config_.real("time_step") / static_cast<float>(substeps_));
    return program += {product(estimate_, sparse(code_), weight_)};
  }

  /// Inference blows up once its step, times the largest eigenvalue of the atoms' overlaps,
  /// passes 2. That eigenvalue grows with the number of atoms, and as they learn, so a margin is
  /// kept.
  [[nodiscard]] int stable_substeps() const {
    constexpr double kLimit = 1.4;
    if (!config_.flag("stable_steps")) return 1;
    const double needed =
        config_.number("time_step") * largest_overlap(w_.fetch("weight")) / kLimit;
    return needed > 1 ? static_cast<int>(std::ceil(needed)) : 1;  // also if it has diverged to NaN
  }

  Matrix identity_ = w_.constant(to_array(MatrixXd::Identity(weight_.rows, weight_.rows)));
  int substeps_ = 1;
};

/// The locally competitive algorithm (Rozell et al. 2008).
class Lca final : public Dictionary {
 public:
  using Dictionary::Dictionary;

 private:
  /// It follows the potential less the drive, so that a step is one product and one threshold.
  [[nodiscard]] Program infer(int steps, float time_step) const override {
    Program program = overlaps();
    program += {affine(rest_, drive_, time_step - 1), threshold()};
    for (int i = 1; i < steps; ++i)
      program +=
          {product(rest_, sparse(code_), inhibition_, time_step, 1 - time_step), threshold()};
    return program;
  }

  [[nodiscard]] Map threshold() const {
    const Rule signed_rule = hard_ ? Rule::kHardThreshold : Rule::kSoftThreshold;
    const bool rectified = config_.text("threshold") == "non_negative";
    return map(code_, rectified ? Rule::kRectify : signed_rule, {rest_, drive_},
               {lambda_, INFINITY});
  }

  [[nodiscard]] Map cost_of_code(const Matrix& out) const override {
    return map(out, hard_ ? Rule::kNonzero : Rule::kMagnitude, {code_});
  }
  [[nodiscard]] double cost_weight() const override {
    return hard_ ? lambda_ * lambda_ / 2 : lambda_;
  }

  bool hard_ = config_.text("threshold") == "hard";
  Matrix rest_ = w_.like(code_);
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
  [[nodiscard]] Program infer(int steps, float time_step) const override {
    // With many atoms, two products by way of the pixels cost less than one with their overlaps.
    const bool by_pixels = weight_.rows > 2 * weight_.cols;
    Program program = by_pixels ? Program{} : overlaps();
    program.emplace_back(affine(code_, drive_, 0));
    for (int i = 0; i < steps; ++i) {
      if (by_pixels) {
        program += {mix(scratch_, 1, code_, time_step, drive_), product(estimate_, code_, weight_),
                    product(scratch_, estimate_, transposed(weight_), -time_step, 1)};
      } else {
        program += {mix(scratch_, 1 - time_step, code_, time_step, drive_),
                    product(scratch_, code_, inhibition_, time_step, 1)};
      }
      program.emplace_back(map(code_, Rule::kCauchyShrink, {scratch_, code_, squared_length_},
                               {2 * time_step * lambda_, sigma_squared_}));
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
  settings.insert(settings.end(),
                  {units_setting(200), whole_setting("steps", 100, 1, 10000, "steps of inference"),
                   real_setting("time_step", 0.1, 1e-6, 1,
                                "the length of one of those steps, in time constants"),
                   added(flag_setting("stable_steps", true,
                                      "whether each step is cut into as many shorter ones as keep "
                                      "inference stable with the atoms as they are"),
                         false)});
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
