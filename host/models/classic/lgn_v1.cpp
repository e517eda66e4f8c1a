// Lian et al.'s simple cells: ON and OFF cells of the LGN and non-negative cells of V1, joined both
// ways by separate excitatory and inhibitory weights that learn by a local rule.

#include "host/base/statistics.h"
#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

constexpr float kLargestChange = 0.1F;
constexpr float kLargestWeight = 0.3F;
constexpr float kDecay = 1e-3F;

bool is_tied(const Config& config) { return config.text("feedback") == "mirrored"; }

class LgnV1 final : public Learner {
 public:
  using Learner::Learner;

  /// Each stimulus starts from rest. The LGN's potential and rate are kept less the resting rate.
  Program respond(std::map<std::string, Matrix>& layers) override {
    layers = {{"simple", simple_}};
    const float h = config_.real("time_step");
    const float rest = config_.real("resting_rate");
    const float most = config_.real("highest_rate");
    const Matrix channels = w_.like(lgn_);
    const Matrix lgn_potential = w_.like(lgn_);
    const Matrix potential = w_.like(simple_);
    const Matrix zeros = w_.matrix(1, simple_.cols);
    Program program = split_into(channels);
    program += {mix(forward_, 1, w_["forward.excitatory"], 1, w_["forward.inhibitory"]),
                tied_ ? affine(backward_, forward_, -1)
                      : mix(backward_, 1, w_["feedback.excitatory"], 1, w_["feedback.inhibitory"]),
                affine(potential, zeros, 0),
                affine(simple_, zeros, 0),
                affine(lgn_potential, channels, 0),
                affine(lgn_, channels, 0)};
    for (int i = 0; i < config_.integer("steps"); ++i) {
      program +=
          {mix(potential, 1 - h, potential, h, simple_),
           product(potential, lgn_, transposed(forward_), h, 1),
           map(simple_, Rule::kRectify, {potential, zeros}, {config_.real("threshold"), most}),
           mix(lgn_potential, 1 - h, lgn_potential, h, channels),
           product(lgn_potential, sparse(simple_), backward_, h, 1),
           map(lgn_, Rule::kClamp, {lgn_potential}, {-rest, most - rest})};
    }
    return program;
  }

  Program measure() override {
    const Matrix squares = w_.like(lgn_);
    Program program{times(squares, lgn_, lgn_), AddUp{w_.totals("loss", squares.cols), squares}};
    return program += measure_activity(simple_);
  }

  [[nodiscard]] int lead_in() const override { return config_.integer("noise_passes"); }

  [[nodiscard]] Program prepare(int epoch) const override {
    return {affine(noise_gate_, noise_gate_, 0, epoch < 0 ? 1 : 0)};
  }

  [[nodiscard]] Program learn(float rate) const override {
    Program program{
        product(change_, transposed(simple_), lgn_, rate / static_cast<float>(w_.rows()))};
    if (!tied_)
      program.emplace_back(
          map(change_, Rule::kClamp, {change_}, {-kLargestChange, kLargestChange}));
    for (const std::string path : {"forward", "feedback"}) {
      if (tied_ && path == "feedback") break;
      const float direction = path == "forward" ? 1 : -1;
      program += update(w_[path + ".excitatory"], rate, direction, 1);
      program += update(w_[path + ".inhibitory"], rate, direction, -1);
    }
    return program;
  }

  /// The loss is what the feedback leaves of the LGN's response.
  void conclude(Averages& metrics) const override {
    const MatrixXd feedback = tied_ ? MatrixXd(-net("forward")) : net("feedback");
    const auto with_fields = [field =
                                  to_values(fields()[0].fields.values)](const MatrixXd& weights) {
      return correlation(field, to_values(to_array(weights).values));
    };
    metrics["feedback_to_on"] = with_fields(feedback.leftCols(pixels_));
    metrics["feedback_to_off"] = with_fields(feedback.rightCols(pixels_));
  }

  [[nodiscard]] std::vector<LayerFields> fields() const override {
    const MatrixXd forward = net("forward");
    return {{"filters", to_array(forward.leftCols(pixels_) - forward.rightCols(pixels_))}};
  }

 private:
  [[nodiscard]] MatrixXd net(const std::string& path) const {
    return to_matrix(w_.fetch(path + ".excitatory")) + to_matrix(w_.fetch(path + ".inhibitory"));
  }

  /// The ON and OFF parts of the input or, while the gate is open, of the noise alone.
  Program split_into(const Matrix& channels) {
    const Matrix stimulus = w_.like(w_.input);
    MatrixXd both(pixels_, 2 * pixels_);
    both << MatrixXd::Identity(pixels_, pixels_), -MatrixXd::Identity(pixels_, pixels_);
    return {mix(stimulus, 1, w_.noisy_input, -2, w_.input),
            map(stimulus, Rule::kProduct, {stimulus, noise_gate_, w_.input}, {1, 1}),
            product(channels, stimulus, w_.constant(to_array(both))),
            map(channels, Rule::kClamp, {channels}, {0, INFINITY})};
  }

  /// By Dale's law a weight keeps its sign.
  [[nodiscard]] Program update(const Matrix& weights, float rate, float direction,
                               float sign) const {
    const float bound = sign * (tied_ ? kLargestWeight : INFINITY);
    const RuleConstants limits{std::min(0.0F, bound), std::max(0.0F, bound), direction};
    const Map step = map(weights, Rule::kClamp, {weights, change_}, limits);
    if (tied_) return {affine(weights, weights, 1 - rate * kDecay), step};
    return {step, NormalizeRows{weights}};
  }

  bool tied_ = is_tied(config_);
  int pixels_ = w_.input.cols;
  Matrix forward_ = w_.like(w_["forward.excitatory"]);
  Matrix backward_ = w_.like(forward_);
  Matrix change_ = w_.like(forward_);
  Matrix lgn_ = w_.batch(2 * pixels_);
  Matrix simple_ = w_.batch(forward_.rows);
  Matrix noise_gate_ = w_.matrix(1, pixels_);
};

Tensors first_state(const Config& config, const Array& data) {
  Random random = first_random(config);
  Tensors state;
  for (const std::string name :
       {"forward.excitatory", "forward.inhibitory", "feedback.excitatory", "feedback.inhibitory"}) {
    if (is_tied(config) && name.starts_with("feedback")) break;
    MatrixXd sizes(config.integer("units"), 2 * data.cols());
    for (double& size : sizes.reshaped()) size = -0.1 * std::log(random.uniform());
    sizes = is_tied(config) ? MatrixXd(sizes.cwiseMin(kLargestWeight))
                            : MatrixXd(sizes.rowwise().normalized());
    state[name] = to_array(name.ends_with("inhibitory") ? MatrixXd(-sizes) : sizes);
  }
  return state;
}

}  // namespace

ModelType lgn_v1() {
  ModelType type = model_type(
      {.name = "lgn-v1",
       .settings =
           {units_setting(256),
            choice_setting("feedback", {"learned", "mirrored"},
                           "`learned` has unit-length weights (2019); `mirrored` has "
                           "bounded ones, and minus them as feedback (2021)"),
            real_setting("threshold", 0.6, 0, 1000, "of a simple cell"),
            real_setting("resting_rate", 2, 0, 1000, "of an LGN cell"),
            real_setting("highest_rate", 100, 0, 1e6, "of any cell"),
            whole_setting("steps", 30, 1, 10000, "of the dynamics, for each stimulus"),
            real_setting("time_step", 0.25, 1e-6, 1, "in time constants"),
            whole_setting(
                "noise_passes", 4, 0, 1e6,
                "how many epochs' worth of white noise come first, as before the eyes open"),
            real_setting("input_noise", 0.447, 0, 1000, "that noise's standard deviation")},
       .defaults = on_log_patches("whiten", "none",
                                  {{"data.patch_size", 16.0},
                                   {"data.logarithm", false},
                                   {"data.variance", 0.2},
                                   {"train.batch_size", 100.0},
                                   {"train.epochs", 12.0},
                                   {"train.learning_rate", 0.5}}),
       .metrics = {"active", "feedback_to_on", "feedback_to_off"},
       .layers =
           {{"simple", "The simple layer",
             "the synaptic fields: feedforward weights from ON cells less those from OFF cells",
             "filters"}},
       .first_state = first_state,
       .make_learner = make<LgnV1>});
  type.descends = false;
  type.idle_settings = [](const Config& config) {
    return config.integer("noise_passes") > 0 ? IdleSettings{}
                                              : IdleSettings{{"input_noise", "noise_passes is 0"}};
  };
  type.memory = [shared = type.memory](const Config& c) { return 2 * shared(c); };
  return type;
}

}  // namespace evs::classic
