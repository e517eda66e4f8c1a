// Sparse coding. Both models infer a sparse code for a dictionary of unit atoms, and move each atom
// towards the residual in proportion to its coefficient. They differ in the inference.

#include <set>

#include "host/models/competition_check.h"
#include "host/models/parts.h"
#include "host/models/precision.h"

namespace evs::models {

struct Inference : ModelSection {
  int units = width(200);
  int steps = whole("steps", 100, {1, 10000}, Role::kShape, "steps of inference");
  double time_step = real("time_step", 0.1, {1e-6, 1}, Role::kShape,
                          "the length of one of those steps, in time constants");
  bool stable_steps = flag("stable_steps", true, Role::kShape,
                           "whether each step is cut into as many shorter ones as keep "
                           "inference stable with the atoms as they are",
                           added(false));
};

enum class Threshold : uint8_t { kSoft, kHard, kNonNegative };

struct LcaSettings : Section {
  Threshold threshold = choice<Threshold>("threshold", {"soft", "hard", "non_negative"},
                                          Role::kShape, "from potential to coefficient");
  double lambda = real("lambda", 0.3, {0, 1000}, Role::kPerMember, "the threshold");
  Inference inference{{*this}};
  PrecisionSetting precision{*this, added("fp32")};
};

struct CauchySettings : Section {
  double lambda = real("lambda", 0.12, {0, 1000}, Role::kPerMember,
                       "weight of the cost, beside half of the squared error");
  double sigma = real("sigma", 0.316, {1e-6, 1000}, Role::kPerMember,
                      "the cost's scale, and the coefficients' standard deviation");
  Inference inference{{*this}};
};

/// Finds the largest eigenvalue of each member's W W', by power iteration from a fixed start, so
/// that it depends on the weights alone. It errs low by a few percent at most.
class LargestOverlap {
 public:
  LargestOverlap(Workspace& w, const Matrix& atoms)
      : w_(w),
        start_(w.constant(to_array(
            Eigen::RowVectorXd::LinSpaced(atoms.cols, 1, atoms.cols).array().square().sin()))),
        direction_(w.like(start_)),
        iteration_(w.backend, iteration(atoms, w.matrix(1, atoms.rows))) {}

  std::vector<double> find() {
    w_.backend.run(copy(direction_, start_));
    iteration_.run(30);
    const std::vector<float> all = w_.arena.read(direction_.data, w_.members() * direction_.stride);
    std::vector<double> lengths(w_.members());
    for (int m = 0; m < w_.members(); ++m)
      lengths[m] = Eigen::VectorXf::Map(&all[m * direction_.stride], direction_.cols).norm();
    return lengths;
  }

 private:
  [[nodiscard]] Program iteration(const Matrix& atoms, const Matrix& drives) const {
    return {NormalizeRows{direction_}, product(drives, direction_, transposed(atoms)),
            product(direction_, drives, atoms)};
  }

  Workspace& w_;
  Matrix start_;
  Matrix direction_;
  GraphLoop iteration_;
};

template <class Settings>
class DictionaryLearner : public LearnerWith<Settings> {
 public:
  DictionaryLearner(Workspace& w, const Members& members)
      : LearnerWith<Settings>(w, members),
        planes_(static_cast<float>(input_shape(members.configs[0]).planes())) {}

  Program respond(Layers& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    substeps_ = stable_substeps();
    return response();
  }

  [[nodiscard]] std::optional<int> batches_between_revisions() const override {
    return inference_.stable_steps ? std::optional(50) : std::nullopt;
  }

  std::optional<Program> revised_response() override {
    if (std::exchange(substeps_, stable_substeps()) == substeps_) return std::nullopt;
    return response();
  }

  Program measure() override {
    const Matrix costs = w_.like(code_);
    Program program = measure_error(w_, residual_, estimate_);
    return program += {cost_of_code(costs), w_.add_to_metric("sparsity_cost", costs)};
  }

  void conclude(Averages& metrics, int member, const Tensors& /*weights*/) const override {
    metrics["sparsity_cost"] *= cost_weight().of(member);
    metrics["loss"] = metrics["reconstruction"] / 2 + metrics["sparsity_cost"];
  }

 protected:
  using Learner::w_;

  /// A step grows with a sample's energy, and so with its colours and frames, unless it is divided.
  [[nodiscard]] Program move_atoms(const Matrix& shares) const {
    return {add_product(weight_, transposed(shares), residual_, w_.per_sample(w_.rate / planes_)),
            NormalizeRows{weight_}};
  }

  [[nodiscard]] Program overlaps() const {
    return {copy(inhibition_, identity_),
            add_product(inhibition_, weight_, transposed(weight_), -1)};
  }

  /// From drive_ to code_, in that many steps of that length.
  [[nodiscard]] virtual Program infer(int steps, float time_step) const = 0;
  [[nodiscard]] virtual Map cost_of_code(const Matrix& out) const = 0;
  [[nodiscard]] virtual Coefficient cost_weight() const { return lambda_; }

  Coefficient lambda_ = this->each(&Settings::lambda);
  Matrix weight_ = w_["weight"];
  Matrix inhibition_ = w_.matrix(weight_.rows, weight_.rows);  ///< identity - the atoms' overlaps
  Matrix drive_ = w_.batch(weight_.rows);
  Matrix code_ = w_.like(drive_);
  Matrix estimate_ = w_.like(w_.input);
  Matrix residual_ = w_.like(w_.input);

 private:
  /// Members seldom need different substeps. If they do, all infer with each number, and each keeps
  /// the code from its own, so that no member's result depends on the others.
  [[nodiscard]] Program response() const {
    const std::set<int> numbers(substeps_.begin(), substeps_.end());
    Program program{product(drive_, w_.input, transposed(weight_))};
    for (const int number : numbers) {
      program += infer(inference_.steps * number,
                       static_cast<float>(inference_.time_step) / static_cast<float>(number));
      for (int m = 0; numbers.size() > 1 && m < w_.members(); ++m) {
        if (substeps_[m] == number) program.emplace_back(copy(kept_.member(m), code_.member(m)));
      }
    }
    if (numbers.size() > 1) program.emplace_back(copy(code_, kept_));
    return program += {product(estimate_, sparse(code_), weight_)};
  }

  /// Inference blows up once its step, times the largest eigenvalue of the atoms' overlaps,
  /// passes 2. That eigenvalue grows with the number of atoms, and as they learn, so a margin is
  /// kept.
  std::vector<int> stable_substeps() {
    constexpr double kLimit = 1.4;
    std::vector<int> substeps(w_.members(), 1);
    if (!inference_.stable_steps) return substeps;
    const std::vector<double> overlaps = largest_overlap_.find();
    for (int m = 0; m < w_.members(); ++m) {
      const double needed = inference_.time_step * overlaps[m] / kLimit;
      if (needed > 1)
        substeps[m] = static_cast<int>(std::ceil(needed));  // not if it has diverged to NaN
    }
    return substeps;
  }

  float planes_;
  const Inference& inference_ = this->shared_.inference;
  Matrix identity_ = w_.constant(to_array(MatrixXd::Identity(weight_.rows, weight_.rows)));
  Matrix kept_ = w_.like(code_);
  LargestOverlap largest_overlap_{w_, weight_};
  std::vector<int> substeps_;
};

/// The locally competitive algorithm (Rozell et al. 2008).
class LcaLearner final : public DictionaryLearner<LcaSettings> {
 public:
  LcaLearner(Workspace& w, const Members& members)
      : DictionaryLearner(w, members),
        precision_(w.trains() ? precision_on(w.backend, members.configs[0]).precision
                              : Precision::kFp32) {
    if (precision_ == Precision::kFp16) require_sound_competition(w.backend, competition(1, 1));
  }

  Program measure() override {
    Program program = DictionaryLearner::measure();
    return program += measure_activity(w_, code_);
  }

  Program learn() override { return move_atoms(code_); }

  [[nodiscard]] Precision precision() const override {
    return precision_ == Precision::kFp16 ? Precision::kTf32 : precision_;
  }

 protected:
  [[nodiscard]] Program infer(int steps, float time_step) const override {
    const Competition units = competition(steps, time_step);
    Program program = overlaps();
    if (precision_ != Precision::kFp16) return program += plain_steps(units);
    return program += {w_.backend.fuse_competition(units)};
  }

  [[nodiscard]] Map cost_of_code(const Matrix& out) const override {
    return hard_ ? is_nonzero(out, code_) : magnitude(out, code_);
  }
  [[nodiscard]] Coefficient cost_weight() const override {
    return hard_ ? lambda_ * lambda_ / 2 : lambda_;
  }

 private:
  [[nodiscard]] Competition competition(int steps, float time_step) const {
    constexpr std::array kRuleOf{Rule::kSoftThreshold, Rule::kHardThreshold, Rule::kRectify};
    return {.code = code_,
            .rest = rest_,
            .drive = drive_,
            .lateral = inhibition_,
            .rule = kRuleOf.at(static_cast<size_t>(shared_.threshold)),
            .threshold = lambda_.on_device(),
            .steps = steps,
            .time_step = time_step};
  }

  Precision precision_;
  bool hard_ = shared_.threshold == Threshold::kHard;
  Matrix rest_ = w_.like(code_);
};

/// Olshausen and Field (1996). Their atom is ours times a length, and their coefficient ours over
/// it. The lengths adapt so that all of their coefficients have the same variance.
class CauchyLearner final : public DictionaryLearner<CauchySettings> {
 public:
  using DictionaryLearner::DictionaryLearner;

  Program learn() override {
    constexpr float kForgetting = 0.095F;
    constexpr float kAdaptation = 0.04F;  // 0.02 for a length, and these are squared
    Program program{divide(scratch_, code_, squared_length_)};
    program += move_atoms(scratch_);
    const Matrix variance = w_["variance"];
    return program +=
           {multiply(scratch_, scratch_, code_),
            w_.column_sums(variance, scratch_,
                           {.scale = w_.per_sample(kForgetting), .keep = 1 - kForgetting}),
            multiply_by_power(squared_length_, squared_length_, variance, kAdaptation,
                              1 / sigma_squared_),
            // A short atom is used less and would shrink further, so lengths have a floor.
            clamp(squared_length_, squared_length_, {0.25F, 1e3F})};
  }

 protected:
  /// Gradient descent on the energy, with the cost's part taken implicitly, which keeps it stable.
  [[nodiscard]] Program infer(int steps, float time_step) const override {
    // With many atoms, two products by way of the pixels cost less than one with their overlaps.
    const bool by_pixels = weight_.rows > 2 * weight_.cols;
    const Map shrink = cauchy_shrink(code_, scratch_, code_, squared_length_,
                                     2 * time_step * lambda_, sigma_squared_);
    Program program = by_pixels ? Program{} : overlaps();
    program.emplace_back(fill(code_, 0));
    for (int i = 0; i < steps; ++i) {
      if (by_pixels) {
        program += {mix(scratch_, 1, code_, time_step, drive_), product(estimate_, code_, weight_),
                    add_product(scratch_, estimate_, transposed(weight_), -time_step), shrink};
      } else {
        program += {mix(scratch_, 1 - time_step, code_, time_step, drive_),
                    add_product(scratch_, code_, inhibition_, time_step), shrink};
      }
    }
    return program;
  }

  [[nodiscard]] Map cost_of_code(const Matrix& out) const override {
    return cauchy_cost(out, code_, squared_length_, 1 / sigma_squared_);
  }

 private:
  Coefficient sigma_squared_ = each(&Settings::sigma) * each(&Settings::sigma);
  Matrix squared_length_ = w_["squared_length"];
  Matrix scratch_ = w_.like(code_);
};

Array first_atoms(const Config& config, const TrainingSet& data) {
  Random random = first_random(config);
  return to_array(random_unit_rows(random, Inference{config}.units, data.inputs()));
}

DefaultValues dictionary_defaults(double epochs, double rate, double steps) {
  return on_log_patches("whiten", "none",
                        {{"train.batch_size", 100.0},
                         {"data.patches", 50000.0},
                         {"train.epochs", epochs},
                         {"train.learning_rate", rate},
                         {"steps", steps}});
}

class Lca final : public ModelWith<LcaLearner> {
 public:
  Lca()
      : ModelWith({.name = "lca",
                   .settings = schema_of<LcaSettings, StepSettings>(),
                   .defaults = dictionary_defaults(/*epochs=*/8, /*rate=*/3, /*steps=*/100),
                   .layers = code_and_reconstruction("LCA", "the dictionary's atoms"),
                   .metrics = {"reconstruction", "sparsity_cost", "active"}}) {}

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    return {{"weight", first_atoms(config, data)}};
  }
  [[nodiscard]] std::string needed_for_fusing(const Config& config) const override {
    return needed_to_fuse_rows_of(Inference{config}.units);
  }
};

template const ModelType* instance<Lca>();

class SparseCoding final : public ModelWith<CauchyLearner> {
 public:
  SparseCoding()
      : ModelWith({.name = "sparse-coding",
                   .settings = schema_of<CauchySettings, StepSettings>(),
                   .defaults = dictionary_defaults(/*epochs=*/20, /*rate=*/2, /*steps=*/60),
                   .layers = code_and_reconstruction("Sparse coding", "the dictionary's atoms"),
                   .metrics = {"reconstruction", "sparsity_cost"}}) {}

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    const CauchySettings settings{config};
    const int units = settings.inference.units;
    return {{"weight", first_atoms(config, data)},
            {"squared_length", filled(units, 1)},
            {"variance", filled(units, std::pow(settings.sigma, 2))}};
  }
};

template const ModelType* instance<SparseCoding>();

}  // namespace evs::models
