#include "host/device/repeater.h"
#include "host/models/evsnet/evsnet.h"
#include "host/models/evsnet/learner.h"
#include "host/models/linear_decoder.h"
#include "host/models/steps.h"

namespace evs::evsnet {
namespace {

constexpr const char* kFirstMoment = "adam.first_moment.";
constexpr const char* kSecondMoment = "adam.second_moment.";
constexpr double kRetinaRidge = 1e-4;

AdamSettings adam_settings(const Config& config, const Layout& layout, int epoch) {
  const double weights = config.text("loss.over_weights") == "mean" ? layout.weight_count() : 1;
  return {.rate = static_cast<float>(learning_rate(config, epoch)),
          .l2 = static_cast<float>(config.number("loss.l2") / weights),
          .l1 = static_cast<float>(config.number("loss.l1") / weights)};
}

/// The loss's terms as they enter it, averaged over a pass.
struct Terms {
  double reconstruction = 0;
  double retina_cost = 0;
  double v1_cost = 0;

  [[nodiscard]] double total() const { return reconstruction + retina_cost + v1_cost; }
};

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
        learner_(backend, configs, data),
        training_(backend, EvsnetCohort::step()),
        validation_(backend, learner_.validation_step(learner_.batch_size)) {
    for (int member = 0; member < size(); ++member) {
      net().load(member, net().layout.initial_weights(configs[member].seed("seed")));
    }
  }

  std::vector<Metrics> advance(int epoch, bool validate) override {
    const std::vector<Terms> training = train(epoch);
    const std::vector<double> penalties = net().arena.collect(learner_.penalty);
    const std::vector<Terms> validation = validate ? evaluate() : std::vector(size(), Terms{NAN});
    std::vector<Metrics> metrics;
    for (int member = 0; member < size(); ++member) {
      const Terms& t = training[member];
      const Terms& v = validation[member];
      const double penalty = penalties[member] / learner_.batches();
      const auto row = {t.total() + penalty, t.reconstruction, t.retina_cost, t.v1_cost, penalty,
                        v.total() + penalty, v.reconstruction};
      metrics.emplace_back(row.begin(), row.end());
    }
    return metrics;
  }

  [[nodiscard]] Program step() const override {
    return with_precision(learner_.training_step(), precision_of(configs_[0]));
  }

  Tensors state(int member) override {
    Tensors tensors = weights(member);
    const SlabLayout& slab = net().layout.parameters;
    slab.fetch(backend_, learner_.first_moment.member(member), tensors, kFirstMoment);
    slab.fetch(backend_, learner_.second_moment.member(member), tensors, kSecondMoment);
    return tensors;
  }

  void restore(int member, const Tensors& state) override {
    net().load(member, state);
    const SlabLayout& slab = net().layout.parameters;
    slab.put(backend_, learner_.first_moment.member(member), state, kFirstMoment);
    slab.put(backend_, learner_.second_moment.member(member), state, kSecondMoment);
  }

  Tensors weights(int member) override { return net().weights(member); }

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
  Network& net() { return learner_.net; }
  void set_step(int64_t step) { net().arena.write(learner_.step, {step}); }

  std::vector<Terms> train(int epoch) {
    const ProfileRange range(backend_, "epoch");
    const int batches = learner_.batches();
    net().arena.write(learner_.adam_settings, for_each_model(configs_, [&](const Config& config) {
                        return adam_settings(config, net().layout, epoch);
                      }));
    set_step(int64_t{epoch} * batches);
    backend_.run(
        Shuffle{learner_.order, learner_.seeds, size(), learner_.data.training.rows, epoch});
    training_.run(batches);
    return collect(batches * learner_.batch_size);
  }

  /// Every validation draws the same noise, so its curve shows the model and not the draw.
  std::vector<Terms> evaluate() {
    const ProfileRange range(backend_, "validation");
    const int patches = learner_.data.validation.rows;
    set_step(0);
    validation_.run(patches / learner_.batch_size);
    if (const int rest = patches % learner_.batch_size; rest > 0) {
      backend_.run_all(learner_.validation_step(rest));
    }
    return collect(patches);
  }

  std::vector<Terms> collect(int patches) {
    const std::vector<double> error = net().arena.collect(learner_.error);
    const std::vector<double> retina = net().arena.collect(net().retina.cost);
    const std::vector<double> v1 = net().arena.collect(net().v1.cost);
    std::vector<Terms> terms(size());
    for (int m = 0; m < size(); ++m) {
      terms[m] = {error[m] * error_weight(configs_[m]) / patches,
                  retina[m] * cost_weight(configs_[m], "retina") / patches,
                  v1[m] * cost_weight(configs_[m], "v1") / patches};
    }
    return terms;
  }

  std::vector<Array> fit_retina_decoders() {
    // More patches would add nothing but rounding error to the single-precision sums.
    constexpr int kMostPatches = 250'000;
    LinearDecoderFit fit(backend_, net().retina.output, learner_.clean);
    Program step = learner_.retina_step();
    std::ranges::copy(fit.accumulate(), std::back_inserter(step));
    set_step(0);
    Repeater repeater(backend_, step);
    repeater.run(std::min(learner_.batches(), kMostPatches / learner_.batch_size));
    net().arena.collect(net().retina.cost);  // or it would count towards the next epoch
    return fit.solve(kRetinaRidge);
  }

  Backend& backend_;
  std::vector<Config> configs_;
  Learner learner_;
  Repeater training_;
  Repeater validation_;
};

}  // namespace

std::unique_ptr<Cohort> make_cohort(Backend& backend, std::span<const Config> configs,
                                    const DeviceData& data) {
  return std::make_unique<EvsnetCohort>(backend, configs, data);
}

}  // namespace evs::evsnet
