// Infomax independent component analysis (Bell and Sejnowski 1995, 1997), and its extension to
// sub-Gaussian sources (Lee, Girolami and Sejnowski 1999).

#include <Eigen/LU>

#include "host/models/ica/extended_infomax.h"
#include "host/models/parts.h"

namespace evs::models {

enum class Gradient : uint8_t { kNatural, kOrdinary };
enum class Whitening : uint8_t { kZca, kPca };

struct InfomaxSettings : Section {
  Gradient gradient = choice<Gradient>("gradient", {"natural", "ordinary"}, Role::kShape,
                                       "how the weights climb the outputs' entropy");
  Whitening whitening = choice<Whitening>("whitening", {"zca", "pca"}, Role::kShape,
                                          "data of less than full rank is always whitened by PCA");
  int components = whole("components", 0, {0, 8192}, Role::kShape,
                         "the most principal components to keep; 0 for the data's rank, or with "
                         "colours or frames for 3/8 of the inputs");
  Switch extended =
      choice<Switch>("extended", {"auto", "yes", "no"}, Role::kShape,
                     "whether each unit finds out if its source is sub-Gaussian, as a tone or "
                     "uniform noise is, and extreme samples count for less. "
                     "`auto` says yes for signals, and for ready patches of up to 8 x 8 pixels",
                     added("no"));

  /// Whitening would lift the faint, fine detail of colour or of motion to the level of the rest.
  [[nodiscard]] int most_components(const InputShape& input) const {
    if (components > 0) return components;
    return input.planes() > 1 ? ceil_div(3 * input.size(), 8) : input.size();
  }
};

MatrixXd unmixing_of(const Tensors& weights) {
  return to_matrix(weights.at("weight")) * to_matrix(weights.at("colouring"));
}

/// The weights are the whole filters: the paper's W times the whitening. The natural gradient has
/// the same form in any basis, so it never needs to whiten a batch.
class InfomaxLearner final : public LearnerWith<InfomaxSettings> {
 public:
  using LearnerWith::LearnerWith;

  Program respond(Layers& layers) override {
    layers = {{"code", code_}, {"output", output_}};
    Program program{subtract(centred_, w_.input, w_["mean"]),
                    product(drive_, centred_, transposed(weight_))};
    return program += from_drive();
  }

  /// -ln(y (1 - y)) is 2 softplus(u) - u.
  Program measure() override {
    Program program;
    if (shared_.extended == Switch::kYes) {
      program = extension_.emplace(w_).limit_outliers(centred_, drive_);
      program += from_drive();
    }
    program += {softplus(score_, {drive_, bias_}), mix(score_, 2, score_, -1, code_)};
    if (extension_) program += extension_->revise_loss(score_, code_);
    return program += {w_.add_to_metric("loss", score_)};
  }

  Program learn() override {
    const Coefficient step = w_.per_sample(w_.rate);
    Program program{affine(score_, output_, -2, 1)};
    if (extension_) program += extension_->revise_score(score_, code_);
    program.emplace_back(w_.column_sums(bias_, score_, {.scale = step, .keep = 1}));
    return program +=
           shared_.gradient == Gradient::kNatural ? natural_step(step) : ordinary_step(step);
  }

  /// The loss is minus the outputs' entropy, but for a constant, with the weights as they are now.
  [[nodiscard]] bool concludes_from_weights() const override { return true; }
  void conclude(Averages& metrics, int /*member*/, const Tensors& weights) const override {
    const MatrixXd factors = unmixing_of(weights).partialPivLu().matrixLU();
    metrics["loss"] -= factors.diagonal().array().abs().log().sum();
    metrics["rank"] = weight_.rows;
  }

  [[nodiscard]] std::vector<LayerFields> fields(const Tensors& weights) const override {
    return {{"filters", weights.at("weight")},
            {"basis", to_array(unmixing_of(weights).transpose().partialPivLu().solve(
                          to_matrix(weights.at("colouring")).transpose()))}};
  }

 private:
  [[nodiscard]] Program from_drive() const {
    return {add(code_, drive_, bias_), sigmoid(output_, {drive_, bias_})};
  }

  Program natural_step(const Coefficient& step) {
    const Matrix square = w_.matrix(weight_.rows, weight_.rows);
    const Matrix change = w_.like(weight_);
    return {product(square, transposed(score_), drive_), product(change, square, weight_),
            mix(weight_, 1 + w_.rate, weight_, step, change)};
  }

  /// The inverse of W' is (W W')⁻¹ W.
  Program ordinary_step(const Coefficient& step) {
    const Matrix whitening = w_["whitening"];
    const Matrix white = w_.like(drive_);
    const Matrix square = w_.matrix(weight_.rows, weight_.rows);
    const Matrix unmixing = w_.like(square);
    const Matrix inverse = w_.like(square);
    return {product(unmixing, weight_, w_["colouring"]),
            product(square, unmixing, transposed(unmixing)),
            w_.invert(inverse, square),
            product(square, inverse, unmixing, {.scale = w_.rate}),
            product(white, centred_, transposed(whitening)),
            add_product(square, transposed(score_), white, step),
            add_product(weight_, square, whitening)};
  }

  Matrix weight_ = w_["weight"];
  Matrix bias_ = w_["bias"];
  Matrix centred_ = w_.like(w_.input);
  Matrix drive_ = w_.batch(weight_.rows);
  Matrix code_ = w_.like(drive_);
  Matrix output_ = w_.like(drive_);
  Matrix score_ = w_.like(drive_);
  std::optional<ExtendedInfomax> extension_;
};

class Ica final : public ModelWith<InfomaxLearner> {
 public:
  Ica()
      : ModelWith({.name = "ica",
                   .settings = schema_of<InfomaxSettings, StepSettings>(),
                   .defaults = on_log_patches("standardize", "centered",
                                              {{"data.check_scale", false},
                                               {"train.epochs", 30.0},
                                               {"train.learning_rate", 0.1}}),
                   .layers = {{"code", "ICA", "the filters, whitening included", "filters"},
                              {"output", "Output"}},
                   .metrics = {"rank"},
                   .other_fields = {"basis"},
                   .from_data = {"mean"},
                   .sizes = {"components", "extended"}}) {}

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    const InfomaxSettings settings{config};
    const bool extended = settings.extended == Switch::kYes;
    const Array usual = extended ? without_outliers(data.samples.copy()) : Array();
    const DataMoments moments = extended ? moments_of(usual) : data.moments();
    // A deviation of 2 about matches the logistic's, so the first outputs are already well spread.
    const MatrixXd whitening =
        2 * whitening_matrix(moments.covariance, settings.whitening == Whitening::kZca,
                             settings.most_components(input_shape(config)));
    const Eigen::Index rank = whitening.rows();
    Tensors state{{"mean", to_flat_array(moments.mean)},
                  {"whitening", to_array(whitening)},
                  {"colouring", to_array(moments.covariance * whitening.transpose() / 4)},
                  {"weight", to_array(whitening)},
                  {"bias", filled(rank, 0)}};
    if (!extended) return state;
    state.merge(ExtendedInfomax::first_state(rank));
    // One unit has nothing to separate, and would only have its sign flipped.
    if (rank > 1)
      state["weight"] = to_array(first_rotation(usual, moments.mean, whitening / 2) * whitening);
    return state;
  }

  /// Every source of natural patches is super-Gaussian. Small squares may well be channels.
  void settle(Config& config) const override {
    if (InfomaxSettings{config}.extended != Switch::kAuto) return;
    const DataSettings data{config};
    const bool signals = data.are_ready() && (!data.shape().is_image() || data.patch_size <= 8);
    config.set("extended", signals ? "yes" : "no", Origin::kDefault);
  }

  void check_own(const Config& config) const override {
    const InfomaxSettings settings{config};
    if (settings.gradient == Gradient::kOrdinary &&
        settings.most_components(input_shape(config)) > InvertChannel::kLargest) {
      throw InputError("gradient=ordinary takes at most " +
                       std::to_string(InvertChannel::kLargest) + " components");
    }
  }
};

template const ModelType* instance<Ica>();

}  // namespace evs::models
