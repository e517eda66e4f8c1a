// Competitive learning: only the unit nearest to an input responds, and it moves towards it.

#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

class WinnerTakeAll final : public Learner {
 public:
  using Learner::Learner;

  /// The nearest unit has the largest x·w - |w|²/2. Both are measured from the data's mean, or a
  /// large one would swamp their differences.
  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    const Matrix offsets = w_.like(weight_);
    return {mix(offsets, 1, weight_, -1, w_["mean"]),
            mix(residual_, 1, w_.input, -1, w_["mean"]),
            product(code_, residual_, transposed(offsets)),
            times(offsets, offsets, offsets),
            product(code_, w_.ones(w_.rows(), weight_.cols), transposed(offsets), -0.5F, 1),
            PickWinners{code_},
            product(estimate_, sparse(code_), weight_)};
  }

  Program measure() override { return measure_error(residual_, estimate_); }

  [[nodiscard]] Program learn(float rate) const override {
    return {
        product(weight_, transposed(code_), residual_, rate / static_cast<float>(w_.rows()), 1)};
  }

 private:
  Matrix weight_ = w_["weight"];
  Matrix code_ = w_.batch(weight_.rows);
  Matrix estimate_ = w_.like(w_.input);
  Matrix residual_ = w_.like(w_.input);
};

/// Greedy k-means++: of a few inputs drawn by their squared distance from the units so far, the
/// next unit is the one that helps most. So no two start in one cluster while another has none.
Tensors first_state(const Config& config, const Array& data) {
  constexpr int kCandidates = 8;
  const int count = std::min(data.rows(), 2048);
  const MatrixXd sample = to_matrix(data.take_rows(0, count, data.rows() / count)).transpose();
  Random random = first_random(config);
  MatrixXd weight(config.integer("units"), data.cols());
  Eigen::ArrayXd gaps =
      (sample.colwise() - sample.col(0)).colwise().squaredNorm().array() + 4 * sample.squaredNorm();
  for (auto unit : weight.rowwise()) {
    Eigen::ArrayXd best;
    for (int i = 0; i < kCandidates; ++i) {
      int drawn = 0;
      for (double left = random.uniform() * gaps.sum(); drawn + 1 < count && left > gaps[drawn];)
        left -= gaps[drawn++];
      const Eigen::ArrayXd after = gaps.min(
          (sample.colwise() - sample.col(drawn)).colwise().squaredNorm().transpose().array());
      if (i > 0 && after.sum() >= best.sum()) continue;
      best = after;
      unit = sample.col(drawn);
    }
    gaps = best;
  }
  return {{"weight", to_array(weight)}, {"mean", to_vector(sample.rowwise().mean())}};
}

}  // namespace

ModelType winner_take_all() {
  return model_type(
      {.name = "winner-take-all",
       .settings = {units_setting(64)},
       .defaults = on_log_patches(
           "whiten", "centered",
           {{"data.check_scale", false}, {"train.epochs", 30.0}, {"train.learning_rate", 1.0}}),
       .metrics = {"reconstruction"},
       .layers = {code_layer("Winner-take-all", "the units' prototypes"), reconstruction_layer()},
       .first_state = first_state,
       .make_learner = make<WinnerTakeAll>});
}

}  // namespace evs::classic
