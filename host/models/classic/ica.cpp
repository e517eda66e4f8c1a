// Infomax independent component analysis (Bell and Sejnowski 1995, 1997), and its extension to
// sub-Gaussian sources (Lee, Girolami and Sejnowski 1999).

#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "evs/error.h"
#include "host/models/classic/extended_infomax.h"
#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

bool is_extended(const Config& config) { return config.text("extended") == "yes"; }

/// The weights are the whole filters: the paper's W times the whitening. The natural gradient has
/// the same form in any basis, so it never needs to whiten a batch.
class Ica final : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"code", code_}, {"output", output_}};
    return {mix(centred_, 1, w_.input, -1, w_["mean"]),
            product(drive_, centred_, transposed(weight_)), mix(code_, 1, drive_, 1, bias_),
            map(output_, Rule::kSigmoid, {drive_, bias_}, {1, 1})};
  }

  /// -ln(y (1 - y)) is 2 softplus(u) - u.
  Program measure() override {
    Program program;
    if (is_extended(config_)) {
      extension_.emplace(w_);
      program = extension_->limit_outliers(centred_, drive_);
      program +=
          {mix(code_, 1, drive_, 1, bias_), map(output_, Rule::kSigmoid, {drive_, bias_}, {1, 1})};
    }
    program +=
        {map(score_, Rule::kSoftplus, {drive_, bias_}, {1}), mix(score_, 2, score_, -1, code_)};
    if (extension_) program += extension_->revise_loss(score_, code_);
    return program += {AddUp{w_.totals("loss", score_.cols), score_}};
  }

  [[nodiscard]] Program learn(float rate) const override {
    const float each = rate / static_cast<float>(w_.rows());
    Program program{affine(score_, output_, -2, 1)};
    if (extension_) program += extension_->revise_score(score_, code_);
    program.emplace_back(product(bias_, ones_, score_, each, 1));
    if (config_.text("gradient") == "natural") {
      return program +=
             {product(square_, transposed(score_), drive_), product(change_, square_, weight_),
              mix(weight_, 1 + rate, weight_, each, change_)};
    }
    // The inverse of W' is (W W')⁻¹ W.
    const Matrix& whitening = w_["whitening"];
    return program +=
           {product(unmixing_, weight_, w_["colouring"]),
            product(square_, unmixing_, transposed(unmixing_)),
            InvertChannel{flattened(inverse_), unused_.row_range(0, 1),
                          unused_.row_range(1, 1).col_range(0, 1), square_, unit_gains_, 0},
            product(square_, inverse_, unmixing_, rate),
            product(white_, centred_, transposed(whitening)),
            product(square_, transposed(score_), white_, each, 1),
            product(weight_, square_, whitening, 1, 1)};
  }

  /// The loss is minus the outputs' entropy, but for a constant, with the weights as they are now.
  void conclude(Averages& metrics) const override {
    const MatrixXd factors = unmixing().partialPivLu().matrixLU();
    metrics["loss"] -= factors.diagonal().array().abs().log().sum();
    metrics["rank"] = weight_.rows;
  }

  [[nodiscard]] std::vector<LayerFields> fields() const override {
    return {{"filters", w_.fetch("weight")},
            {"basis", to_array(unmixing().transpose().partialPivLu().solve(
                          to_matrix(w_.fetch("colouring")).transpose()))}};
  }

 private:
  [[nodiscard]] MatrixXd unmixing() const {
    return to_matrix(w_.fetch("weight")) * to_matrix(w_.fetch("colouring"));
  }

  Matrix weight_ = w_["weight"];
  Matrix bias_ = w_["bias"];
  Matrix centred_ = w_.like(w_.input);
  Matrix white_ = w_.batch(weight_.rows);
  Matrix drive_ = w_.like(white_);
  Matrix code_ = w_.like(white_);
  Matrix output_ = w_.like(white_);
  Matrix score_ = w_.like(white_);
  Matrix square_ = w_.matrix(weight_.rows, weight_.rows);
  Matrix unmixing_ = w_.like(square_);
  Matrix inverse_ = w_.like(square_);
  Matrix change_ = w_.like(weight_);
  Matrix unused_ = w_.matrix(2, weight_.rows);
  Matrix ones_ = w_.ones(1, w_.rows());
  Matrix unit_gains_ = w_.ones(1, weight_.rows);
  std::optional<ExtendedInfomax> extension_;
};

Tensors first_state(const Config& config, const Array& data) {
  const Array usual = is_extended(config) ? without_outliers(data) : Array();
  const DataMoments moments = moments_of(is_extended(config) ? usual : data);
  const int most = config.integer("components") > 0 ? config.integer("components") : data.cols();
  // A deviation of 2 about matches the logistic's, so the first outputs are already well spread.
  const MatrixXd whitening =
      2 * whitening_matrix(moments.covariance, config.text("whitening") == "zca", most);
  const Eigen::Index rank = whitening.rows();
  Tensors state{{"mean", to_vector(moments.mean)},
                {"whitening", to_array(whitening)},
                {"colouring", to_array(moments.covariance * whitening.transpose() / 4)},
                {"weight", to_array(whitening)},
                {"bias", filled(rank, 0)}};
  if (!is_extended(config)) return state;
  state.merge(ExtendedInfomax::first_state(rank));
  // One unit has nothing to separate, and would only have its sign flipped.
  if (rank > 1)
    state["weight"] = to_array(first_rotation(usual, moments.mean, whitening / 2) * whitening);
  return state;
}

/// Every source of natural patches is super-Gaussian. Small squares may well be channels.
void settle(Config& config) {
  if (config.text("extended") != "auto") return;
  const bool signals =
      config.text("data.source") == "patches" &&
      (config.integer("data.channels") > 0 || config.integer("data.patch_size") <= 8);
  config.set("extended", std::string(signals ? "yes" : "no"));
  config.set_origin("extended", Origin::kDefault);
}

void check(const Config& config) {
  check_batches(config);
  const int components =
      config.integer("components") > 0 ? config.integer("components") : input_size(config);
  if (config.text("gradient") == "natural" || components <= InvertChannel::kLargest) return;
  throw InputError("gradient=ordinary takes at most " + std::to_string(InvertChannel::kLargest) +
                   " components");
}

}  // namespace

ModelType ica() {
  ModelType type = model_type(
      {.name = "ica",
       .settings =
           {choice_setting("gradient", {"natural", "ordinary"},
                           "how the weights climb the outputs' entropy"),
            choice_setting("whitening", {"zca", "pca"},
                           "data of less than full rank is always whitened by PCA"),
            whole_setting("components", 0, 0, 8192,
                          "the most principal components to keep; 0 for the data's rank"),
            added(choice_setting(
                      "extended", {"auto", "yes", "no"},
                      "whether each unit finds out if its source is sub-Gaussian, as a tone or "
                      "uniform noise is, and extreme samples count for less. "
                      "`auto` says yes for signals, and for ready patches of up to 8 x 8 pixels"),
                  std::string("no"))},
       .defaults = on_log_patches(
           "standardize", "centered",
           {{"data.check_scale", false}, {"train.epochs", 30.0}, {"train.learning_rate", 0.1}}),
       .metrics = {"rank"},
       .layers = {code_layer("ICA", "the filters, whitening included"), {"output", "Output"}},
       .first_state = first_state,
       .make_learner = make<Ica>});
  type.check = check;
  type.settle = settle;
  return type;
}

}  // namespace evs::classic
