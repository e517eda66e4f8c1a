#include "host/engine/graph_loop.h"
#include "host/models/evsnet/evsnet.h"
#include "host/models/evsnet/guards.h"
#include "host/models/evsnet/splitting.h"
#include "host/models/linear_decoder.h"
#include "host/models/precision.h"
#include "host/models/steps.h"

namespace evs::evsnet {
namespace {

constexpr double kRetinaRidge = 1e-4;

AdamSettings adam_settings(const Config& config, const Layout& layout, int epoch) {
  const double weights = config.text("loss.over_weights") == "mean" ? layout.weight_count() : 1;
  return {.rate = static_cast<float>(learning_rate(config, epoch)),
          .l2 = static_cast<float>(config.number("loss.l2") / weights),
          .l1 = static_cast<float>(config.number("loss.l1") / weights),
          .encoder_share = config.real("train.encoder_rate"),
          .decoder_share = config.real("train.decoder_rate")};
}

/// The error grows with the square of the patches' contrast. The costs are made to grow alike, and
/// the input noise in proportion, so that a dull set of scenes strikes the same balance as any
/// other.
std::vector<Config> matched_to_contrast(std::span<const Config> configs, const DeviceData& data) {
  std::vector<Config> matched(configs.begin(), configs.end());
  for (Config& config : matched) {
    const double reference = config.number("train.reference_contrast");
    if (reference == 0 || data.host == nullptr || !(data.host->origin.contrast > 0)) continue;
    const double ratio = data.host->origin.contrast / reference;
    const auto multiply = [&](const char* key, double factor) {
      config.set(key, std::min(config.number(key) * factor, config.setting(key).highest));
    };
    multiply("input_noise", ratio);
    for (const char* key : {"retina.metabolic_weight", "v1.metabolic_weight", "loss.l2", "loss.l1"})
      multiply(key, ratio * ratio);
  }
  return matched;
}

/// In the order of ModelType::metrics. `validation` is null if there was none.
Metrics metrics_of(const Terms& training, const Terms* validation) {
  std::vector row{training.without_penalty() + training.penalty, training.reconstruction};
  row.insert(row.end(), training.costs.begin(), training.costs.end());
  row.push_back(training.penalty);
  row.push_back(validation != nullptr ? validation->without_penalty() + training.penalty : NAN);
  row.push_back(validation != nullptr ? validation->reconstruction : NAN);
  return {row.begin(), row.end()};
}

Array transposed(const Array& matrix) {
  Array result({matrix.cols(), matrix.rows()});
  for (int row = 0; row < matrix.rows(); ++row) {
    for (int col = 0; col < matrix.cols(); ++col) result.row(col)[row] = matrix.row(row)[col];
  }
  return result;
}

class EvsnetCohort final : public Cohort {
 public:
  EvsnetCohort(Backend& backend, std::span<const Config> configs, const DeviceData& data)
      : backend_(backend),
        configs_(configs.begin(), configs.end()),
        precision_(precision_on(backend, configs[0]).precision),
        learner_(backend, Layout(configs[0]), for_each_model(configs, model_settings),
                 configs[0].integer("train.batch_size"), data, precision_ == Precision::kFp16) {
    learner_.product = stage_product(configs[0]);
    for (int member = 0; member < size(); ++member)
      learner_.load(member, learner_.layout.initial_weights(configs[member].seed("seed")));
    if (precision_ == Precision::kFp16) fuse();
    training_ = std::make_unique<GraphLoop>(backend, EvsnetCohort::step());
    validation_ =
        std::make_unique<GraphLoop>(backend, validation_step(learner_, learner_.batch_size()));
  }

  std::vector<Metrics> advance(int epoch, bool validate) override {
    return begin_epoch(epoch, validate).get();
  }

  std::future<std::vector<Metrics>> begin_epoch(int epoch, bool validate) override {
    if (splits_before(configs_[0], epoch) && split_units(learner_, epoch) && fused_)
      backend_.run(fused_->load_weights());
    auto training = train(epoch);
    auto validation = validate ? evaluate() : std::future<std::vector<Terms>>();
    auto finish = [training = std::move(training), validation = std::move(validation)]() mutable {
      const std::vector<Terms> validated =
          validation.valid() ? validation.get() : std::vector<Terms>();
      std::vector<Metrics> metrics;
      for (const Terms& terms : training.get())
        metrics.push_back(
            metrics_of(terms, validated.empty() ? nullptr : &validated[metrics.size()]));
      return metrics;
    };
    return std::async(std::launch::deferred, std::move(finish));
  }

  [[nodiscard]] Program step() const override {
    return fused_ ? fused_->training_step() : plain_step();
  }

  [[nodiscard]] Program plain_step() const override {
    return with_precision(training_step(learner_), fused_ ? Precision::kTf32 : precision_);
  }

  Tensors state(int member) override { return learner_.states(member + 1).get().back(); }

  std::future<std::vector<CheckedState>> begin_checkpoint(int members) override {
    auto states = learner_.states(members);
    // Before the first epoch there is no order of patches, and nothing new to check.
    auto faults = fused_ && has_trained_ ? compare_losses(learner_, *fused_, spare_statistics_)
                                         : std::future<std::vector<std::string>>();
    auto finish = [states = std::move(states), faults = std::move(faults)]() mutable {
      std::vector<CheckedState> checked;
      for (Tensors& state : states.get()) checked.push_back({std::move(state)});
      if (!faults.valid()) return checked;
      const std::vector<std::string> found = faults.get();
      for (size_t member = 0; member < checked.size(); ++member)
        checked[member].fault = found[member];
      return checked;
    };
    return std::async(std::launch::deferred, std::move(finish));
  }

  void restore(int member, const Tensors& state) override {
    learner_.restore(member, state);
    if (fused_) backend_.run(fused_->load_weights());
  }

  Tensors weights(int member) override { return learner_.weights(member); }

  std::vector<std::vector<LayerFields>> fields() override {
    const ProfileRange range(backend_, "fields");
    std::vector<Array> retinas = fit_retina_decoders();
    const int n = configs_[0].integer("data.patch_size");
    std::vector<std::vector<LayerFields>> all(size());
    for (int member = 0; member < size(); ++member) {
      all[member] = {{"retina", std::move(retinas[member])},
                     {"v1", transposed(weights(member).at("decoder.weight"))}};
      for (LayerFields& layer : all[member]) layer.fields.shape = {layer.fields.rows(), n, n};
    }
    return all;
  }

 private:
  [[nodiscard]] int size() const { return static_cast<int>(configs_.size()); }

  void fuse() {
    FusionOptions fusion = backend_.fusion;
    fusion.dependent_launch = configs_[0].flag("train.dependent_launch");
    fused_ = backend_.fuse(learner_, fusion);
    require_sound_kernels(learner_, *fused_);
    spare_statistics_ = learner_.arena.matrix(1, learner_.statistics.cols);
    backend_.run(fused_->load_weights());
  }

  std::future<std::vector<Terms>> train(int epoch) {
    const ProfileRange range(backend_, "epoch");
    learner_.set_adam(for_each_model(configs_, [&](const Config& config) {
      return adam_settings(config, learner_.layout, epoch);
    }));
    const int batches =
        for_each_pass(configs_[0], epoch, learner_.batches(), [&](int key, int count) {
          learner_.set_step(int64_t{key} * learner_.batches());
          learner_.set_order(key);
          training_->run(count);
        });
    has_trained_ = true;
    return learner_.collect(batches * learner_.batch_size(), batches);
  }

  /// Every validation draws the same noise, so its curve shows the model and not the draw.
  std::future<std::vector<Terms>> evaluate() {
    const ProfileRange range(backend_, "validation");
    if (fused_) {
      backend_.run(fused_->validation());
    } else {
      validate_plainly(learner_, [&](int batches) { validation_->run(batches); });
    }
    return learner_.collect(learner_.validation_patches.rows);
  }

  std::vector<Array> fit_retina_decoders() {
    // More patches would add nothing but rounding error to the single-precision sums.
    constexpr int kMostPatches = 250'000;
    LinearDecoderFit fit(backend_, learner_.stages.front().output, learner_.clean);
    Program step = response_step(learner_, 1);
    learner_.set_step(0);
    GraphLoop loop(backend_, step += fit.accumulate());
    loop.run(std::min(learner_.batches(), kMostPatches / learner_.batch_size()));
    learner_.clear_totals();  // or the retina's cost would count towards the next epoch
    return fit.solve(kRetinaRidge);
  }

  Backend& backend_;
  std::vector<Config> configs_;
  Precision precision_;
  Learner learner_;
  std::unique_ptr<FusedAutoencoder> fused_;  ///< null unless it trains in FP16
  Matrix spare_statistics_;
  bool has_trained_ = false;
  std::unique_ptr<GraphLoop> training_;
  std::unique_ptr<GraphLoop> validation_;
};

}  // namespace

std::unique_ptr<Cohort> make_cohort(Backend& backend, std::span<const Config> configs,
                                    const DeviceData& data) {
  return std::make_unique<EvsnetCohort>(backend, matched_to_contrast(configs, data), data);
}

}  // namespace evs::evsnet
