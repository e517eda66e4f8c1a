// Complex cells: a layer on the frozen simple cells of another model, which learns from their mean
// responses over short sequences, by the modified BCM rule of Lian et al. (2021) or its normalised
// form.

#include "host/models/complex_cells/simple_cells.h"
#include "host/models/parts.h"
#include "kernels/cpu/backend.h"

namespace evs::models {

enum class BcmRule : uint8_t { kNormalized, kPlain };

struct BcmSettings : ModelSection {
  int units = width(100);
  std::string source =
      text("source", Role::kShape,
           "the run whose last layer is pooled; if empty, lgn-v1-2021 is trained first");
  int source_epochs = whole("source_epochs", 20, {1, 1e6}, Role::kShape, "for that training");
  BcmRule rule = choice<BcmRule>("rule", {"normalized", "bcm"}, Role::kShape,
                                 "whether the cells' responses are divided by their joint length");
  double threshold_rate =
      real("threshold_rate", 1e-3, {0, 0.5}, Role::kPerMember,
           "how fast a threshold follows the squared response, for each sequence");
  double decay =
      real("decay", 1e-4, {0, 1}, Role::kPerMember, "of the weights, relative to the rate");
  double input_level = real(
      "input_level", 3, {1e-6, 1e6}, Role::kPerMember,
      "the simple cells' responses are scaled to this mean sum, or to a fifth of it for `bcm`");
};

/// Its input is not a patch, but the simple cells' responses.
class BcmLearner final : public LearnerWith<BcmSettings> {
 public:
  BcmLearner(Workspace& w, const Members& members) : LearnerWith(w, members) {
    if (members.data == nullptr) return;
    simple_fields_ = simple_fields(*members.source, w.input.cols);
    const MatrixXd covariance = moments_of(members.data->validation).covariance;
    const Eigen::VectorXd scales = (covariance.diagonal().array() + 1e-30).rsqrt();
    correlations_ = scales.asDiagonal() * covariance * scales.asDiagonal();
  }

  Program respond(Layers& layers) override {
    constexpr float kPlainGain = 10;
    // Nothing bounds the plain rule's responses. At the full level its weights outrun the
    // thresholds, and swing to zero.
    constexpr float kPlainLevel = 0.2F;
    // The paper's 12 for 100 cells. Were it fixed, fewer cells' thresholds would outgrow any
    // response.
    const float length = 1.2F * std::sqrt(static_cast<float>(pooling_.rows));
    constexpr float kSaturation = 0.01F;
    layers = {{"complex", response_}};
    const Coefficient scale =
        w_.per_member([&](int i) { return w_.weights.fetch("input_scale", i).values[0]; });
    if (shared_.rule == BcmRule::kPlain) {
      return {affine(scaled_, w_.input, kPlainLevel * scale),
              product(response_, scaled_, transposed(pooling_), {.scale = kPlainGain})};
    }
    return {affine(scaled_, w_.input, scale), product(response_, scaled_, transposed(pooling_)),
            NormalizeRows{response_, length, kSaturation}};
  }

  /// The rule climbs r³/3 - θ r²/4 (Intrator and Cooper 1992), so minus that serves as the loss.
  Program measure() override {
    return {multiply(squares_, response_, response_),
            mix(scratch_, -1.0F / 3, response_, 0.25F, threshold_),
            multiply(scratch_, scratch_, squares_), w_.add_to_metric("loss", scratch_)};
  }

  /// The rate is for one sequence, and a batch's changes add up.
  Program learn() override {
    const auto rows = static_cast<float>(w_.rows());
    const Coefficient kept = each([rows](const BcmSettings& s) {
      return std::pow(1 - static_cast<float>(s.threshold_rate), rows);
    });
    return {subtract(scratch_, response_, threshold_), multiply(scratch_, scratch_, response_),
            product(pooling_, transposed(scratch_), scaled_,
                    {.scale = w_.rate, .keep = 1 - rows * w_.rate * each(&Settings::decay)}),
            clamp(pooling_, pooling_, {0, 1}),
            w_.column_sums(threshold_, squares_, {.scale = w_.per_sample(1 - kept), .keep = kept})};
  }

  [[nodiscard]] bool concludes_from_weights() const override { return true; }
  void conclude(Averages& metrics, int /*member*/, const Tensors& weights) const override {
    metrics["loss"] /= pooling_.rows;
    metrics["mean_weight"] = to_matrix(weights.at("pooling")).mean();
  }

  /// Many weights sit at their bound. A cell is shown by the subunit that goes best with its
  /// others.
  [[nodiscard]] std::vector<LayerFields> fields(const Tensors& weights) const override {
    const MatrixXd pooling = to_matrix(weights.at("pooling"));
    const MatrixXd agreement = pooling.cwiseProduct(pooling * correlations_);
    std::vector<int> typical(pooling.rows());
    for (int cell = 0; cell < pooling.rows(); ++cell) agreement.row(cell).maxCoeff(&typical[cell]);
    return {{"simple", simple_fields_}, {"complex", simple_fields_.select_rows(typical)}};
  }

 private:
  Array simple_fields_;
  MatrixXd correlations_;  ///< of the simple cells
  Matrix pooling_ = w_["pooling"];
  Matrix threshold_ = w_["threshold"];
  Matrix scaled_ = w_.like(w_.input);
  Matrix response_ = w_.batch(pooling_.rows);
  Matrix squares_ = w_.like(response_);
  Matrix scratch_ = w_.like(response_);
};

Tensors shuffled(Tensors weights, const Config& config) {
  weights["pooling"] = shuffled_pooling(weights["pooling"], config);
  return weights;
}

class ComplexCells final : public ModelWith<BcmLearner> {
 public:
  ComplexCells()
      : ModelWith({.name = "complex-cells",
                   .settings = schema_of<BcmSettings, StepSettings>(),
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
                   .layers = {{"simple", "The simple layer", "those of the source's last layer",
                               "simple"},
                              {"complex", "The complex layer",
                               "those of each cell's most typical subunit", "complex", "pooling",
                               "shuffled"},
                              {"shuffled", "Complex cells with shuffled weights"}},
                   .metrics = {"mean_weight"},
                   .from_data = {"input_scale"},
                   .descends = false,
                   .needs_source = true,
                   .sequence = "singly"}) {}

  Tensors first_state(const Config& config, TrainingSet& data) const override {
    Random random = first_random(config);
    MatrixXd pooling(BcmSettings{config}.units, data.inputs());
    for (double& weight : pooling.reshaped())
      weight = std::min(1.0, -0.5 * std::log(random.uniform()));
    Eigen::VectorXd thresholds(pooling.rows());
    for (double& threshold : thresholds) threshold = random.uniform(0, 0.1);
    // Sources differ widely in the size of their responses, and one set of constants should suit
    // all.
    const std::span<const float> rates = data.samples.values;
    const double total = std::accumulate(rates.begin(), rates.end(), 0.0) / data.samples.rows();
    return {{"pooling", to_array(pooling)},
            {"threshold", to_flat_array(thresholds)},
            {"input_scale", filled(1, BcmSettings{config}.input_level / total)}};
  }

  void check_own(const Config& config) const override {
    const DataSettings data{config};
    if (data.are_ready())
      throw InputError("complex-cells learns from images or movies, and not from ready patches");
    if (data.npy == SmallSquares::kFrames && data.built_in == BuiltIn::kEllipses) return;
    throw InputError(
        "complex-cells learns from images or movies: data.npy must be frames, and data.built_in "
        "ellipses");
  }

  [[nodiscard]] IdleSettings idle_settings(const Config& config) const override {
    if (BcmSettings{config}.source.empty()) return {};
    return {{"source_epochs", "the source is trained already"}};
  }

  [[nodiscard]] double memory(const Config& config) const override {
    return ModelType::memory(config) + bytes_of_responses(config);
  }

  ResidentData inputs(Backend& backend, const Config& /*config*/, const ResidentData& data,
                      const Model* source) const override {
    const Dataset& sequences = *data.host;
    require_like_scale(sequences, *source);
    const SimpleCells simple(backend, *source);
    Dataset means{.training = simple.mean_responses(sequences.training, sequences.shape),
                  .validation = simple.mean_responses(sequences.validation, sequences.shape),
                  .shape = {.channels = simple.count()}};
    if (std::ranges::max(means.training.values) <= 0)
      throw InputError("the source's cells never respond to this data");
    return {backend, std::make_shared<const Dataset>(std::move(means))};
  }

  Responder make_responder(Backend& backend, const Model& model,
                           const EncoderOptions& options) const override {
    const SimpleCells simple(backend, *model.source, options);
    const auto pool = [&](const Tensors& weights) {
      return responder_of(make_encoder(backend, model, weights, simple.count(), {options.rows}));
    };
    return [simple, learned = pool(model.weights),
            control = pool(shuffled(model.weights, model.config))](const Array& patches,
                                                                   const std::string& layer) {
      if (layer == "simple") return simple.respond(patches);
      return (layer == "complex" ? learned : control)(simple.respond(patches), "complex");
    };
  }

  [[nodiscard]] std::vector<NoiseSite> noise_sites(const Model& model) const override {
    return model_of(model.source->config).noise_sites(*model.source);
  }

  int trace(Circuit& circuit, int input, const Model& model,
            const std::string& layer) const override {
    const auto backend = cpu::make_backend(1);
    const SimpleCells simple(*backend, *model.source);
    const int rates = simple.trace(circuit, input);
    if (layer == "simple") return rates;
    const Tensors weights =
        layer == "complex" ? model.weights : shuffled(model.weights, model.config);
    return make_encoder(*backend, model, weights, simple.count(), kForTracing)
        ->trace(circuit, rates, "complex");
  }
};

template const ModelType* instance<ComplexCells>();

}  // namespace evs::models
