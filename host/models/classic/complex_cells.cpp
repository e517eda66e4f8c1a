// Complex cells: a BCM layer on the frozen simple cells of another run, which learns from their
// mean responses over short sequences.

#include "evs/error.h"
#include "host/models/classic/bcm.h"
#include "host/models/classic/parts.h"
#include "host/models/resident_data.h"

namespace evs::classic {
namespace {

/// The source's last layer as firing rates. A unit that responds with either sign becomes two
/// cells, one for each.
class SimpleCells {
 public:
  SimpleCells(Backend& backend, const Source& source)
      : source_(source),
        encoder_(
            model_of(source.config).make_encoder(backend, source.config, source.weights, nullptr)) {
    const Eigen::ArrayXXd responses = to_matrix(encoder_->respond(source.sample, source.layer));
    signs_ = -responses.min(0).sum() > 0.25 * responses.max(0).sum() ? 2 : 1;
  }

  [[nodiscard]] int count() const { return signs_ * source_.fields.rows(); }

  Array respond(const Array& patches) {
    const MatrixXd code = to_matrix(encoder_->respond(patches, source_.layer));
    MatrixXd rates = code.replicate(1, signs_);
    rates.rightCols(count() - code.cols()) *= -1;
    return to_array(rates.cwiseMax(0));
  }

  [[nodiscard]] Array fields() const {
    MatrixXd all = to_matrix(source_.fields).replicate(signs_, 1);
    all.bottomRows(count() - source_.fields.rows()) *= -1;
    Array fields = to_array(all);
    fields.shape = {count(), source_.fields.shape[1], source_.fields.shape[2]};
    return fields;
  }

  /// [sequences, cells] from [sequences * frames, n, n].
  Array mean_responses(const Array& patches, int frames) {
    constexpr int kSequences = 384;
    Array means({patches.rows() / frames, count()});
    for (int first = 0; first < means.rows(); first += kSequences) {
      const Array rates = respond(patches.take_rows(
          int64_t{first} * frames, int64_t{std::min(kSequences, means.rows() - first)} * frames));
      for (int i = 0; i < rates.rows(); ++i) {
        const auto sum = means.row(first + i / frames);
        std::ranges::transform(sum, rates.row(i), sum.begin(), [&](float s, float r) {
          return s + r / static_cast<float>(frames);
        });
      }
    }
    return means;
  }

 private:
  const Source& source_;
  std::unique_ptr<Encoder> encoder_;
  int signs_;
};

/// Ready patches do not say how they were prepared, so the images may have been prepared otherwise.
const Source& suited_source(const DeviceData& data) {
  const Source& source = *data.source;
  if (source.config.text("data.source") != "patches" ||
      scale_gap(appearance_of(data.host->training), appearance_of(source.sample)) < 2)
    return source;
  throw InputError(
      "the source learned from ready patches on another scale than these: give the data.* settings "
      "that prepared them, or train it from images");
}

class ComplexCohort final : public Cohort {
 public:
  ComplexCohort(Backend& backend, const Config& config, const DeviceData& data)
      : simple_(backend, suited_source(data)),
        means_{simple_.mean_responses(data.host->training, config.integer("data.frames")),
               simple_.mean_responses(data.host->validation, config.integer("data.frames")),
               {}},
        resident_(backend, means_) {
    if (std::ranges::max(means_.training.values) <= 0)
      throw InputError("the source's cells never respond to this data");
    pooling_ = make_cohort(backend, bcm_definition(), config, resident_.view());
  }

  std::vector<Metrics> advance(int epoch, bool validate) override {
    return pooling_->advance(epoch, validate);
  }
  [[nodiscard]] Program step() const override { return pooling_->step(); }
  Tensors state(int member) override { return pooling_->state(member); }
  void restore(int member, const Tensors& state) override { pooling_->restore(member, state); }
  Tensors weights(int member) override { return pooling_->weights(member); }

  std::vector<std::vector<LayerFields>> fields() override {
    const Array simple = simple_.fields();
    // Many weights sit at their bound. A cell is shown by the subunit that goes best with its
    // others.
    const MatrixXd covariance = moments_of(means_.validation).covariance;
    const Eigen::VectorXd scales = (covariance.diagonal().array() + 1e-30).rsqrt();
    const MatrixXd correlations = scales.asDiagonal() * covariance * scales.asDiagonal();
    const MatrixXd pooling = to_matrix(weights(0).at("pooling"));
    const MatrixXd agreement = pooling.cwiseProduct(pooling * correlations);
    std::vector<int> typical(pooling.rows());
    for (int cell = 0; cell < pooling.rows(); ++cell) agreement.row(cell).maxCoeff(&typical[cell]);
    return {{{"simple", simple}, {"complex", simple.select_rows(typical)}}};
  }

 private:
  SimpleCells simple_;
  Dataset means_;
  ResidentData resident_;
  std::unique_ptr<Cohort> pooling_;
};

/// Each cell keeps its own weights, but on simple cells drawn at random.
Tensors shuffled(Tensors weights, const Config& config) {
  Random random({config.seed("seed"), 1, Site::kInitialWeights});
  Array& pooling = weights["pooling"];
  for (int cell = 0; cell < pooling.rows(); ++cell) {
    const auto row = pooling.row(cell);
    random.shuffle(pooling.cols(), [&](int i, int j) { std::swap(row[i], row[j]); });
  }
  return weights;
}

class ComplexEncoder final : public Encoder {
 public:
  ComplexEncoder(Backend& backend, const Config& config, const Tensors& weights,
                 const Source& source)
      : simple_(backend, source),
        learned_(make_encoder(backend, bcm_definition(), config, weights, simple_.count())),
        shuffled_(make_encoder(backend, bcm_definition(), config, shuffled(weights, config),
                               simple_.count())) {}

  Array respond(const Array& inputs, const std::string& layer) override {
    Array rates = simple_.respond(inputs);
    if (layer == "simple") return rates;
    return (layer == "complex" ? learned_ : shuffled_)->respond(rates, "complex");
  }

 private:
  SimpleCells simple_;
  std::unique_ptr<Encoder> learned_;
  std::unique_ptr<Encoder> shuffled_;
};

}  // namespace

ModelType complex_cells() {
  ModelType type = model_type(bcm_definition());
  type.check = [](const Config& config) {
    check_batches(config);
    if (config.text("data.npy") == "frames" && config.text("data.built_in") == "ellipses") return;
    throw InputError(
        "complex-cells learns from images or movies: data.npy must be frames, and data.built_in "
        "ellipses");
  };
  type.descends = false;
  type.idle_settings = [](const Config& config) {
    return config.text("source").empty()
               ? IdleSettings{}
               : IdleSettings{{"source_epochs", "the source is trained already"}};
  };
  type.make_cohort = [](Backend& backend, std::span<const Config> configs, const DeviceData& data) {
    return std::make_unique<ComplexCohort>(backend, configs.front(), data);
  };
  type.make_encoder = [](Backend& backend, const Config& config, const Tensors& weights,
                         const Source* source) {
    return std::make_unique<ComplexEncoder>(backend, config, weights, *source);
  };
  return type;
}

}  // namespace evs::classic
