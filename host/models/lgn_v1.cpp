// Lian et al.'s simple cells: ON and OFF cells of the LGN and non-negative cells of V1, joined both
// ways by separate excitatory and inhibitory weights that learn by a local rule.

#include "host/base/statistics.h"
#include "host/models/parts.h"

namespace evs::models {

constexpr float kLargestChange = 0.1F;
constexpr float kLargestWeight = 0.3F;
constexpr float kDecay = 1e-3F;

enum class Feedback : uint8_t { kLearned, kMirrored };

struct LgnSettings : ModelSection {
  int units = width(256);
  Feedback feedback = choice<Feedback>("feedback", {"learned", "mirrored"}, Role::kShape,
                                       "`learned` has unit-length weights (2019); `mirrored` has "
                                       "bounded ones, and minus them as feedback (2021)");
  double threshold = real("threshold", 0.6, {0, 1000}, Role::kPerMember, "of a simple cell");
  double resting_rate = real("resting_rate", 2, {0, 1000}, Role::kPerMember, "of an LGN cell");
  double highest_rate = real("highest_rate", 100, {0, 1e6}, Role::kPerMember, "of any cell");
  int steps = whole("steps", 30, {1, 10000}, Role::kShape, "of the dynamics, for each stimulus");
  double time_step = real("time_step", 0.25, {1e-6, 1}, Role::kShape, "in time constants");
  int noise_passes =
      whole("noise_passes", 4, {0, 1e6}, Role::kShape,
            "how many epochs' worth of white noise come first, as before the eyes open");
  double input_noise =
      real("input_noise", 0.447, {0, 1000}, Role::kPerMember, "that noise's standard deviation");

  [[nodiscard]] bool is_tied() const { return feedback == Feedback::kMirrored; }
};

MatrixXd net_weights(const Tensors& weights, const std::string& path) {
  return to_matrix(weights.at(path + ".excitatory")) + to_matrix(weights.at(path + ".inhibitory"));
}

class LgnLearner final : public LearnerWith<LgnSettings> {
 public:
  using LearnerWith::LearnerWith;

  /// Each stimulus starts from rest. The LGN's potential and rate are kept less the resting rate.
  Program respond(Layers& layers) override {
    layers = {{"simple", simple_}};
    const auto h = static_cast<float>(shared_.time_step);
    const Coefficient threshold = each(&Settings::threshold);
    const Coefficient most = each(&Settings::highest_rate);
    const Coefficient rest = each(&Settings::resting_rate);
    const Bounds lgn_rates{-rest, most - rest};
    const Matrix forward = w_.like(w_["forward.excitatory"]);
    const Matrix backward = w_.like(forward);
    const Matrix channels = w_.like(lgn_);
    const Matrix lgn_potential = w_.like(lgn_);
    const Matrix potential = w_.like(simple_);
    const Matrix no_bias = w_.matrix(1, simple_.cols);
    Program program = split_into(channels);
    program += {add(forward, w_["forward.excitatory"], w_["forward.inhibitory"]),
                tied_ ? affine(backward, forward, -1)
                      : add(backward, w_["feedback.excitatory"], w_["feedback.inhibitory"]),
                fill(potential, 0),
                fill(simple_, 0),
                fill(lgn_potential, 0),
                fill(lgn_, 0)};
    for (int i = 0; i < shared_.steps; ++i) {
      program += {mix(potential, 1 - h, potential, h, simple_),
                  add_product(potential, lgn_, transposed(forward), h),
                  rectify(simple_, {potential, no_bias}, threshold, most),
                  mix(lgn_potential, 1 - h, lgn_potential, h, channels),
                  add_product(lgn_potential, sparse(simple_), backward, h),
                  clamp(lgn_, lgn_potential, lgn_rates)};
    }
    return program;
  }

  /// The loss is what the feedback leaves of the LGN's response.
  Program measure() override {
    const Matrix squares = w_.like(lgn_);
    Program program{multiply(squares, lgn_, lgn_), w_.add_to_metric("loss", squares)};
    return program += measure_activity(w_, simple_);
  }

  Program learn() override {
    const Matrix change = w_.like(w_["forward.excitatory"]);
    Program program{product(change, transposed(simple_), lgn_, {.scale = w_.per_sample(w_.rate)})};
    if (!tied_) program.emplace_back(clamp(change, change, {-kLargestChange, kLargestChange}));
    // By Dale's law a weight keeps its sign.
    const float largest = tied_ ? kLargestWeight : INFINITY;
    for (const std::string path : {"forward", "feedback"}) {
      if (tied_ && path == "feedback") break;
      const float direction = path == "forward" ? 1 : -1;
      program += update(w_[path + ".excitatory"], direction, change, {0, largest});
      program += update(w_[path + ".inhibitory"], direction, change, {-largest, 0});
    }
    return program;
  }

  [[nodiscard]] int lead_in() const override { return shared_.noise_passes; }
  Program prepare(int epoch) override { return {fill(noise_gate_, epoch < 0 ? 1 : 0)}; }

  [[nodiscard]] bool concludes_from_weights() const override { return true; }
  void conclude(Averages& metrics, int /*member*/, const Tensors& weights) const override {
    const MatrixXd feedback =
        tied_ ? MatrixXd(-net_weights(weights, "forward")) : net_weights(weights, "feedback");
    const Values field = to_values(fields(weights)[0].fields.values);
    metrics["feedback_to_on"] =
        correlation(field, to_values(to_array(feedback.leftCols(pixels_)).values));
    metrics["feedback_to_off"] =
        correlation(field, to_values(to_array(feedback.rightCols(pixels_)).values));
  }

  [[nodiscard]] std::vector<LayerFields> fields(const Tensors& weights) const override {
    const MatrixXd forward = net_weights(weights, "forward");
    return {{"filters", to_array(forward.leftCols(pixels_) - forward.rightCols(pixels_))}};
  }

 private:
  /// The ON and OFF parts of the input or, while the gate is open, of the noise alone.
  Program split_into(const Matrix& channels) {
    const Matrix stimulus = w_.trains() ? w_.like(w_.input) : w_.input;
    MatrixXd both(pixels_, 2 * pixels_);
    both << MatrixXd::Identity(pixels_, pixels_), -MatrixXd::Identity(pixels_, pixels_);
    Program program;
    if (w_.trains()) {
      program = {mix(stimulus, 1, w_.noisy_input(each(&Settings::input_noise)), -2, w_.input),
                 multiply_add(stimulus, stimulus, noise_gate_, w_.input)};
    }
    return program += {product(channels, stimulus, w_.constant(to_array(both))),
                       clamp(channels, channels, {.low = 0})};
  }

  [[nodiscard]] Program update(const Matrix& weights, float direction, const Matrix& change,
                               const Bounds& bounds) const {
    const Map step = add_and_clamp(weights, weights, direction, change, bounds);
    if (tied_) return {affine(weights, weights, 1 - w_.rate * kDecay), step};
    return {step, NormalizeRows{weights}};
  }

  bool tied_ = shared_.is_tied();
  int pixels_ = w_.input.cols;
  Matrix lgn_ = w_.batch(2 * pixels_);
  Matrix simple_ = w_.batch(shared_.units);
  Matrix noise_gate_ = w_.matrix(1, pixels_);
};

class LgnV1 final : public ModelWith<LgnLearner> {
 public:
  LgnV1()
      : ModelWith({.name = "lgn-v1",
                   .settings = schema_of<LgnSettings, StepSettings>(),
                   .defaults = on_log_patches("whiten", "none",
                                              {{"data.patch_size", 16.0},
                                               {"data.logarithm", false},
                                               {"data.variance", 0.2},
                                               {"train.batch_size", 100.0},
                                               {"train.epochs", 12.0},
                                               {"train.learning_rate", 0.5}}),
                   .layers = {{"simple", "The simple layer",
                               "the synaptic fields: feedforward weights from ON cells less those "
                               "from OFF cells",
                               "filters"}},
                   .metrics = {"active", "feedback_to_on", "feedback_to_off"},
                   .sizes = {"units", "feedback"},
                   .descends = false}) {}

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    const LgnSettings settings{config};
    Random random = first_random(config);
    Tensors state;
    for (const std::string name : {"forward.excitatory", "forward.inhibitory",
                                   "feedback.excitatory", "feedback.inhibitory"}) {
      if (settings.is_tied() && name.starts_with("feedback")) break;
      MatrixXd sizes(settings.units, 2 * data.inputs());
      for (double& size : sizes.reshaped()) size = -0.1 * std::log(random.uniform());
      sizes = settings.is_tied() ? MatrixXd(sizes.cwiseMin(kLargestWeight))
                                 : MatrixXd(sizes.rowwise().normalized());
      state[name] = to_array(name.ends_with("inhibitory") ? MatrixXd(-sizes) : sizes);
    }
    return state;
  }

  /// White noise would undo what an earlier run has learned.
  void settle(Config& config) const override {
    if (!InitSetting{config}.run.empty() && !config.given("noise_passes"))
      config.replace("noise_passes", 0.0);
  }

  [[nodiscard]] IdleSettings idle_settings(const Config& config) const override {
    if (LgnSettings{config}.noise_passes > 0) return {};
    return {{"input_noise", "noise_passes is 0"}};
  }

  [[nodiscard]] double memory(const Config& config) const override {
    return 2 * ModelType::memory(config);
  }
};

template const ModelType* instance<LgnV1>();

}  // namespace evs::models
