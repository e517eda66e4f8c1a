// The classical complex cell (Adelson and Bergen 1985): it sums the squares of four rectified
// Gabors in quadrature. Nothing is learned. It is the yardstick for the cells that are.

#include <numbers>

#include "host/base/shapes.h"
#include "host/models/classic/parts.h"

namespace evs::classic {
namespace {

constexpr int kPhases = 4;

class EnergyModel final : public Learner {
 public:
  using Learner::Learner;

  Program respond(std::map<std::string, Matrix>& layers) override {
    const Matrix simple = w_.batch(w_["weight"].rows);
    const Matrix squares = w_.like(simple);
    layers = {{"simple", simple}, {"complex", complex_}};
    return {product(simple, w_.input, transposed(w_["weight"])),
            map(simple, Rule::kClamp, {simple}, {0, INFINITY}), times(squares, simple, simple),
            product(complex_, squares, transposed(w_["pooling"]))};
  }

  Program measure() override { return {AddUp{w_.totals("response", complex_.cols), complex_}}; }
  [[nodiscard]] Program learn(float /*rate*/) const override { return {}; }

  void conclude(Averages& metrics) const override {
    metrics["response"] /= complex_.cols;
    metrics["loss"] = 0;
  }

  [[nodiscard]] std::vector<LayerFields> fields() const override {
    const Array gabors = w_.fetch("weight");
    return {{"simple", gabors}, {"complex", gabors.take_rows(0, complex_.cols, kPhases)}};
  }

 private:
  Matrix complex_ = w_.batch(w_["pooling"].rows);
};

/// Cells at the patch's centre, with evenly spaced orientations.
Tensors first_state(const Config& config, const Array& /*data*/) {
  using std::numbers::pi;
  const int64_t units = config.integer("units");
  const int size = config.integer("data.patch_size");
  const double centre = (size - 1) / 2.0;
  const double sigma = config.number("sigma");
  Array gabors({kPhases * units, int64_t{size} * size});
  Array pooling({units, kPhases * units});
  for (int i = 0; i < gabors.rows(); ++i) {
    const std::div_t cell = std::div(i, kPhases);
    const Gabor gabor{centre,
                      centre,
                      pi * cell.quot / static_cast<double>(units),
                      config.number("frequency"),
                      sigma,
                      sigma,
                      2 * pi * cell.rem / kPhases,
                      1 / sigma,
                      0};
    std::ranges::copy(draw(gabor, size), gabors.row(i).begin());
    pooling.row(cell.quot)[i] = 1;
  }
  return {{"weight", gabors}, {"pooling", pooling}};
}

}  // namespace

ModelType energy_model() {
  ModelType type = model_type(
      {.name = "energy-model",
       .settings = {units_setting(24, 2048),
                    real_setting("frequency", 0.2, 0, 0.5, "in cycles per pixel"),
                    real_setting("sigma", 2.5, 0.1, 1000, "of the envelope, in pixels")},
       .defaults = on_log_patches(
           "whiten", "none",
           {{"data.patch_size", 16.0}, {"data.patches", 10000.0}, {"train.epochs", 1.0}}),
       .metrics = {"response"},
       .layers = {{"simple", "The simple layer", "the Gabor filters", "simple"},
                  {"complex", "The complex layer", "those of each cell's even subunit", "complex",
                   "pooling"}},
       .first_state = first_state,
       .make_learner = make<EnergyModel>});
  type.descends = false;
  type.idle_settings = [](const Config& /*config*/) {
    return IdleSettings{{"train.learning_rate", "the energy model learns nothing"}};
  };
  type.check = [](const Config& config) {
    check_batches(config);
    require_patches(config);
  };
  return type;
}

}  // namespace evs::classic
