// The modified BCM rule of Lian et al. (2021), and its normalised form.

#include "host/models/classic/bcm.h"

#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

class Bcm final : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    constexpr float kPlainGain = 10;
    // Nothing bounds the plain rule's responses. At the full level its weights outrun the
    // thresholds, and swing to zero.
    constexpr float kPlainLevel = 0.2F;
    // The paper's 12 for 100 cells. Were it fixed, fewer cells' thresholds would outgrow any
    // response.
    const float length = 1.2F * std::sqrt(static_cast<float>(pooling_.rows));
    constexpr float kSaturation = 0.01F;
    layers = {{"complex", response_}};
    const float scale = w_.fetch("input_scale").values[0];
    if (config_.text("rule") == "bcm") {
      return {affine(scaled_, w_.input, kPlainLevel * scale),
              product(response_, scaled_, transposed(pooling_), kPlainGain)};
    }
    return {affine(scaled_, w_.input, scale), product(response_, scaled_, transposed(pooling_)),
            NormalizeRows{response_, length, kSaturation}};
  }

  /// The rule climbs r³/3 - θ r²/4 (Intrator and Cooper 1992), so minus that serves as the loss.
  Program measure() override {
    return {times(squares_, response_, response_),
            mix(scratch_, -1.0F / 3, response_, 0.25F, threshold_),
            times(scratch_, scratch_, squares_), AddUp{w_.totals("loss", scratch_.cols), scratch_}};
  }

  /// The rate is for one sequence, and a batch's changes add up.
  [[nodiscard]] Program learn(float rate) const override {
    const auto rows = static_cast<float>(w_.rows());
    const float kept = std::pow(1 - config_.real("threshold_rate"), rows);
    return {mix(scratch_, 1, response_, -1, threshold_), times(scratch_, scratch_, response_),
            product(pooling_, transposed(scratch_), scaled_, rate,
                    1 - rows * rate * config_.real("decay")),
            map(pooling_, Rule::kClamp, {pooling_}, {0, 1}),
            product(threshold_, ones_, squares_, (1 - kept) / rows, kept)};
  }

  void conclude(Averages& metrics) const override {
    metrics["loss"] /= pooling_.rows;
    metrics["mean_weight"] = to_matrix(w_.fetch("pooling")).mean();
  }

  [[nodiscard]] std::vector<LayerFields> fields() const override { return {}; }

 private:
  Matrix pooling_ = w_["pooling"];
  Matrix threshold_ = w_["threshold"];
  Matrix scaled_ = w_.like(w_.input);
  Matrix response_ = w_.batch(pooling_.rows);
  Matrix squares_ = w_.like(response_);
  Matrix scratch_ = w_.like(response_);
  Matrix ones_ = w_.ones(1, w_.rows());
};

Tensors first_state(const Config& config, const Array& data) {
  Random random = first_random(config);
  MatrixXd pooling(config.integer("units"), data.cols());
  for (double& weight : pooling.reshaped())
    weight = std::min(1.0, -0.5 * std::log(random.uniform()));
  Eigen::VectorXd thresholds(pooling.rows());
  for (double& threshold : thresholds) threshold = random.uniform(0, 0.1);
  // Sources differ widely in the size of their responses, and one set of constants should suit all.
  const double total = std::accumulate(data.values.begin(), data.values.end(), 0.0) / data.rows();
  return {{"pooling", to_array(pooling)},
          {"threshold", to_vector(thresholds)},
          {"input_scale", filled(1, config.number("input_level") / total)}};
}

}  // namespace

Definition bcm_definition() {
  return {.name = "complex-cells",
          .settings =
              {units_setting(100),
               text_setting(
                   "source",
                   "the run whose last layer is pooled; if empty, lgn-v1-2021 is trained first"),
               whole_setting("source_epochs", 20, 1, 1e6, "for that training"),
               choice_setting("rule", {"normalized", "bcm"},
                              "whether the cells' responses are divided by their joint length"),
               real_setting("threshold_rate", 1e-3, 0, 0.5,
                            "how fast a threshold follows the squared response, for each sequence"),
               real_setting("decay", 1e-4, 0, 1, "of the weights, relative to the rate"),
               real_setting("input_level", 3, 1e-6, 1e6,
                            "the simple cells' responses are scaled to this mean sum, or to a "
                            "fifth of it for `bcm`")},
          .defaults = {{"data.filter", "divisive"},
                       {"data.normalization", "none"},
                       {"data.window", 3.0},
                       {"data.halvings", 1.0},
                       {"data.frames", 15.0},
                       {"data.npy", "frames"},
                       {"data.patches", 20000.0},
                       {"data.validation_patches", 2048.0},
                       {"train.batch_size", 50.0},
                       {"train.epochs", 200.0},
                       {"train.learning_rate", 1e-3},
                       {"train.schedule", "constant"}},
          .metrics = {"mean_weight"},
          .layers = {{"simple", "The simple layer", "those of the source's last layer", "simple"},
                     {"complex", "The complex layer", "those of each cell's most typical subunit",
                      "complex", "pooling", "shuffled"},
                     {"shuffled", "Complex cells with shuffled weights"}},
          .first_state = first_state,
          .make_learner = make<Bcm>};
}

}  // namespace evs::classic
