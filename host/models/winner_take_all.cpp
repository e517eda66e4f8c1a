// Competitive learning: only the unit nearest to an input responds, and it moves towards it.

#include "host/data/appearance.h"
#include "host/models/parts.h"

namespace evs::models {

struct CompetitiveSettings : ModelSection {
  int units = width(64);
};

class CompetitiveLearner final : public LearnerWith<CompetitiveSettings> {
 public:
  using LearnerWith::LearnerWith;

  /// The nearest unit has the largest x·w - |w|²/2. Both are measured from the data's mean, or a
  /// large one would swamp their differences.
  Program respond(Layers& layers) override {
    layers = {{"code", code_}, {"reconstruction", estimate_}};
    const Matrix offsets = w_.like(weight_);
    return {subtract(offsets, weight_, w_["mean"]),
            subtract(residual_, w_.input, w_["mean"]),
            product(code_, residual_, transposed(offsets)),
            multiply(offsets, offsets, offsets),
            add_product(code_, w_.ones(w_.rows(), weight_.cols), transposed(offsets), -0.5F),
            PickWinners{code_},
            product(estimate_, sparse(code_), weight_)};
  }

  Program measure() override { return measure_error(w_, residual_, estimate_); }

  Program learn() override {
    return {add_product(weight_, transposed(code_), residual_, w_.per_sample(w_.rate))};
  }

 private:
  Matrix weight_ = w_["weight"];
  Matrix code_ = w_.batch(weight_.rows);
  Matrix estimate_ = w_.like(w_.input);
  Matrix residual_ = w_.like(w_.input);
};

class WinnerTakeAll final : public ModelWith<CompetitiveLearner> {
 public:
  WinnerTakeAll()
      : ModelWith({.name = "winner-take-all",
                   .settings = schema_of<CompetitiveSettings, StepSettings>(),
                   .defaults = on_log_patches("whiten", "centered",
                                              {{"data.check_scale", false},
                                               {"train.epochs", 30.0},
                                               {"train.learning_rate", 1.0}}),
                   .layers = code_and_reconstruction("Winner-take-all", "the units' prototypes"),
                   .from_data = {"mean"}}) {}

  /// Greedy k-means++: of a few inputs drawn by their squared distance from the units so far, the
  /// next unit is the one that helps most. So no two start in one cluster while another has none.
  Tensors first_state(const Config& config, TrainingSet& data) const override {
    constexpr int kCandidates = 8;
    const MatrixXd sample = to_matrix(spaced_rows(data.samples, 2048)).transpose();
    const auto count = sample.cols();
    Random random = first_random(config);
    MatrixXd weight(CompetitiveSettings{config}.units, data.inputs());
    Eigen::ArrayXd gaps = (sample.colwise() - sample.col(0)).colwise().squaredNorm().array() +
                          4 * sample.squaredNorm();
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
    return {{"weight", to_array(weight)}, {"mean", to_flat_array(sample.rowwise().mean())}};
  }
};

template const ModelType* instance<WinnerTakeAll>();

}  // namespace evs::models
