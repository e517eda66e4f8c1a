#include "host/models/classic/learner.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/engine/graph_loop.h"

namespace evs::classic {
namespace {

/// Classic models keep their settings in their operations, so a cohort is always one model.
class ClassicCohort final : public Cohort {
 public:
  ClassicCohort(Backend& backend, const Definition& definition, const Config& config,
                const DeviceData& data)
      : backend_(backend),
        config_(config),
        data_(data),
        shape_(data.host->training.shape),
        w_(backend, definition.first_state(config, data.host->training),
           config.integer("train.batch_size"), data.training.cols),
        learner_(definition.make_learner(w_, config)),
        order_(w_.arena().array<int32_t>(data.training.rows)),
        seed_(w_.arena().copy_of(std::vector{config.seed("seed")})),
        noise_(w_.arena().copy_of(
            std::vector{config.has("input_noise") ? config.real("input_noise") : 0})) {
    std::map<std::string, Matrix> layers;
    forward_ = learner_->respond(layers);
    measures_ = learner_->measure();
    measures_.emplace_back(NextStep{w_.step});
    validation_ = std::make_unique<GraphLoop>(backend, validation_step());
  }

  std::vector<Metrics> advance(int epoch, bool validate) override {
    const ProfileRange range(backend_, "epoch");
    set_rate(static_cast<float>(learning_rate(config_, epoch)));
    for (int left = epoch == 0 ? learner_->lead_in() : 0; left > 0; --left) train_once(-left);
    Averages all = train_once(epoch);
    if (validate) {
      w_.set_step(0);
      validation_->run(batches(data_.validation));
      for (const auto& [name, value] : averages(batches(data_.validation))) {
        all["validation_" + name] = value;
      }
    }
    Metrics metrics;
    for (const std::string& name : model_of(config_).metrics) {
      metrics.push_back(all.contains(name) ? static_cast<float>(all[name]) : NAN);
    }
    return {metrics};
  }

  [[nodiscard]] Program step() const override {
    GatherBatch batch = gather(data_.training, Site::kInput);
    batch.order = order_;
    Program program{batch};
    program += forward_;
    program += measures_;
    return program += learner_->learn(rate_);
  }

  Tensors state(int /*member*/) override { return w_.state(); }
  void restore(int /*member*/, const Tensors& state) override { w_.restore(state); }

  Tensors weights(int /*member*/) override {
    Tensors tensors = w_.state();
    std::erase_if(tensors, [](const auto& entry) { return entry.first.starts_with("adam."); });
    return tensors;
  }

  std::vector<std::vector<LayerFields>> fields() override {
    std::vector<LayerFields> layers = learner_->fields();
    for (LayerFields& layer : layers) {
      shape_[0] = layer.fields.rows();
      layer.fields.shape = shape_;
    }
    return {layers};
  }

 private:
  [[nodiscard]] int batches(const Matrix& patches) const {
    return std::max(1, patches.rows / w_.rows());
  }

  /// The rate is a constant of the step's operations, so a new one needs a new graph.
  void set_rate(float rate) {
    if (training_ && rate == rate_) return;
    rate_ = rate;
    w_.set_adam_rate(rate);
    training_ = std::make_unique<GraphLoop>(backend_, step());
  }

  Averages train_once(int epoch) {
    constexpr int kPastAnyEpoch = 1 << 30;  // gives the lead-in random numbers of its own
    backend_.run_all(learner_->prepare(epoch));
    return averages(
        for_each_pass(config_, epoch, batches(data_.training), [&](int pass, int count) {
          const int key = epoch < 0 ? kPastAnyEpoch + pass : pass;
          backend_.run(Shuffle{order_, seed_, 1, data_.training.rows, key});
          w_.set_step(int64_t{key} * batches(data_.training));
          train_batches(count);
        }));
  }

  /// Stops now and then, to let the learner change its programs.
  void train_batches(int count) {
    const int stretch = learner_->batches_between_checks().value_or(count);
    for (; count > 0; count -= stretch) {
      if (std::optional<Program> revised = learner_->revised_response()) {
        forward_ = std::move(*revised);
        validation_ = std::make_unique<GraphLoop>(backend_, validation_step());
        training_ = std::make_unique<GraphLoop>(backend_, step());
      }
      training_->run(std::min(count, stretch));
    }
  }

  /// Patches that do not fill a batch are repeated until they do.
  Program validation_step() {
    GatherBatch batch = gather(data_.validation, Site::kValidationInput);
    if (data_.validation.rows < w_.rows()) {
      std::vector<int32_t> order(w_.rows());
      for (int i = 0; i < w_.rows(); ++i) order[i] = i % data_.validation.rows;
      batch.order = w_.arena().copy_of(order);
    }
    Program program{batch};
    program += forward_;
    return program += measures_;
  }

  [[nodiscard]] GatherBatch gather(const Matrix& patches, Site site) const {
    return {.clean = w_.input,
            .noisy = w_.noisy_input,
            .patches = patches,
            .batch_size = w_.rows(),
            .batches = batches(patches),
            .noise_levels = noise_,
            .noise = {seed_, w_.step, site}};
  }

  /// Of the totals, over that many batches.
  Averages averages(int count) {
    Averages means = w_.collect_totals();
    for (auto& [name, value] : means) value /= static_cast<double>(count) * w_.rows();
    learner_->conclude(means);
    return means;
  }

  Backend& backend_;
  Config config_;
  DeviceData data_;
  Shape shape_;
  Workspace w_;
  std::unique_ptr<Learner> learner_;
  int32_t* order_;
  const uint64_t* seed_;
  const float* noise_;
  Program forward_;
  Program measures_;
  float rate_ = config_.real("train.learning_rate");
  std::unique_ptr<GraphLoop> training_;
  std::unique_ptr<GraphLoop> validation_;
};

class ClassicEncoder final : public Encoder {
 public:
  ClassicEncoder(Backend& backend, const Definition& definition, const Config& config,
                 const Tensors& weights, int inputs)
      : backend_(backend), w_(backend, weights, kRows, inputs) {
    w_.noisy_input = w_.input;
    program_ = definition.make_learner(w_, config)->respond(layers_);
  }

  Array respond(const Array& inputs, const std::string& layer) override {
    const Matrix& output = layers_.at(layer);
    Array responses({inputs.rows(), output.cols});
    for (int first = 0; first < inputs.rows(); first += kRows) {
      // A short batch is filled with zeros, so that no response depends on an earlier call.
      const int rows = std::min(kRows, inputs.rows() - first);
      if (rows < kRows) backend_.zero(w_.input.data, w_.input.stride * sizeof(float));
      upload(backend_, w_.input.row_range(0, rows), inputs.row(first).data());
      backend_.run_all(program_);
      download(backend_, responses.row(first).data(), output.row_range(0, rows));
    }
    return responses;
  }

 private:
  static constexpr int kRows = 192;

  Backend& backend_;
  Workspace w_;
  std::map<std::string, Matrix> layers_;
  Program program_;
};

Schema schema_of(const Definition& definition) {
  Schema own = definition.settings;
  std::ranges::copy(step_settings(/*fewest_in_batch=*/1), std::back_inserter(own));
  Schema all = with_common_settings(definition.name, own);
  const auto set_default = [&](const std::string& key, const Value& value) {
    std::ranges::find(all, key, &Setting::key)->initial = value;
  };
  set_default("data.validation_patches", 10000.0);
  for (const auto& [key, value] : definition.defaults) set_default(key, value);
  return all;
}

/// A generous count: a few copies of the weights, of their products, and of a batch.
double memory_of(const Config& config) {
  const double width =
      input_size(config) + (config.has("units") ? config.number("units") : input_size(config));
  return sizeof(float) * (8 * width * (width + config.number("train.batch_size")) +
                          7 * config.number("data.patches"));
}

}  // namespace

Program Learner::measure_error(const Matrix& residual, const Matrix& estimate) {
  const Matrix squares = w_.like(residual);
  return {mix(residual, 1, w_.input, -1, estimate), times(squares, residual, residual),
          AddUp{w_.totals("reconstruction", squares.cols), squares}};
}

Program Learner::measure_activity(const Matrix& code) {
  const Matrix flags = w_.like(code);
  return {map(flags, Rule::kNonzero, {code}),
          affine(flags, flags, 1 / static_cast<float>(code.cols)),
          AddUp{w_.totals("active", code.cols), flags}};
}

std::unique_ptr<Cohort> make_cohort(Backend& backend, const Definition& definition,
                                    const Config& config, const DeviceData& data) {
  return std::make_unique<ClassicCohort>(backend, definition, config, data);
}

std::unique_ptr<Encoder> make_encoder(Backend& backend, const Definition& definition,
                                      const Config& config, const Tensors& weights, int inputs) {
  try {
    return std::make_unique<ClassicEncoder>(backend, definition, config, weights, inputs);
  } catch (const std::out_of_range&) {
    throw InputError("the stored weights lack a tensor of this model");
  }
}

ModelType model_type(const Definition& definition) {
  std::vector<std::string> metrics = definition.metrics;
  metrics.insert(metrics.begin(), "loss");
  metrics.insert(metrics.end(), {"validation_loss", "validation_" + metrics[1]});
  return {
      .name = definition.name,
      .schema = schema_of(definition),
      .metrics = metrics,
      .layers = definition.layers,
      .check = check_batches,
      .extendable = has_constant_rate,
      .label =
          [](const Config& c) {
            return c.text("model") + (c.has("units") ? "_" + to_text(c.get("units")) : "");
          },
      .shape = [](const Config& c) { return c.canonical(); },
      .memory = memory_of,
      .make_cohort =
          [definition](Backend& backend, std::span<const Config> configs, const DeviceData& data) {
            return make_cohort(backend, definition, configs.front(), data);
          },
      .make_encoder =
          [definition](Backend& backend, const Config& config, const Tensors& weights,
                       const Source* /*none*/) {
            return make_encoder(backend, definition, config, weights, input_size(config));
          }};
}

}  // namespace evs::classic
