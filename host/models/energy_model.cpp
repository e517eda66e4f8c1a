// The classical complex cell (Adelson and Bergen 1985): it sums the squares of four rectified
// Gabors in quadrature. Nothing is learned. It is the yardstick for the cells that are.

#include <numbers>

#include "host/base/shapes.h"
#include "host/models/parts.h"

namespace evs::models {

constexpr int kPhases = 4;

struct EnergySettings : ModelSection {
  int units = width(24, 2048);
  double frequency = real("frequency", 0.2, {0, 0.5}, Role::kPerMember, "in cycles per pixel");
  double sigma = real("sigma", 2.5, {0.1, 1000}, Role::kPerMember, "of the envelope, in pixels");
};

class EnergyCells final : public LearnerWith<EnergySettings> {
 public:
  using LearnerWith::LearnerWith;

  Program respond(Layers& layers) override {
    const Matrix simple = w_.batch(w_["weight"].rows);
    const Matrix squares = w_.like(simple);
    layers = {{"simple", simple}, {"complex", complex_}};
    return {product(simple, w_.input, transposed(w_["weight"])), clamp(simple, simple, {.low = 0}),
            multiply(squares, simple, simple),
            product(complex_, squares, transposed(w_["pooling"]))};
  }

  Program measure() override { return {w_.add_to_metric("response", complex_)}; }
  Program learn() override { return {}; }

  void conclude(Averages& metrics, int /*member*/, const Tensors& /*weights*/) const override {
    metrics["response"] /= complex_.cols;
    metrics["loss"] = 0;
  }

  [[nodiscard]] std::vector<LayerFields> fields(const Tensors& weights) const override {
    const Array& gabors = weights.at("weight");
    return {{"simple", gabors}, {"complex", gabors.take_rows(0, complex_.cols, kPhases)}};
  }

 private:
  Matrix complex_ = w_.batch(w_["pooling"].rows);
};

class EnergyModel final : public ModelWith<EnergyCells> {
 public:
  EnergyModel()
      : ModelWith(
            {.name = "energy-model",
             .settings = schema_of<EnergySettings, StepSettings>(),
             .defaults = on_log_patches(
                 "whiten", "none",
                 {{"data.patch_size", 16.0}, {"data.patches", 10000.0}, {"train.epochs", 1.0}}),
             .layers = {{"simple", "The simple layer", "the Gabor filters", "simple"},
                        {"complex", "The complex layer", "those of each cell's even subunit",
                         "complex", "pooling"}},
             .metrics = {"response"},
             .descends = false,
             .needs_patches = true}) {}

  /// Cells at the patch's centre, with evenly spaced orientations.
  Tensors first_state(const Config& config, TrainingSet& data) const override {
    using std::numbers::pi;
    const EnergySettings settings{config};
    const int64_t units = settings.units;
    const int size = input_shape(config).width;
    const double centre = (size - 1) / 2.0;
    Array gabors({kPhases * units, data.inputs()});
    Array pooling({units, kPhases * units});
    for (int i = 0; i < gabors.rows(); ++i) {
      const std::div_t cell = std::div(i, kPhases);
      const Gabor gabor{.x = centre,
                        .y = centre,
                        .orientation = pi * cell.quot / settings.units,
                        .frequency = settings.frequency,
                        .sigma_x = settings.sigma,
                        .sigma_y = settings.sigma,
                        .phase = 2 * pi * cell.rem / kPhases,
                        .amplitude = 1 / settings.sigma,
                        .offset = 0};
      // It takes the mean over any frames and colours.
      const int planes = input_shape(config).planes();
      as_matrix(gabors).row(i) =
          as_vector(draw(gabor, size)).transpose().replicate(1, planes) / planes;
      pooling.row(cell.quot)[i] = 1;
    }
    return {{"weight", gabors}, {"pooling", pooling}};
  }

  [[nodiscard]] IdleSettings idle_settings(const Config& /*config*/) const override {
    return {{"train.learning_rate", "the energy model learns nothing"},
            {"init", "the energy model learns nothing"}};
  }
};

template const ModelType* instance<EnergyModel>();

}  // namespace evs::models
