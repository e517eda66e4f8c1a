#include "host/engine/cohort.h"

namespace evs {

Cohort::Cohort(std::unique_ptr<Workspace> workspace, std::unique_ptr<Learner> learner,
               std::span<const Config> configs, std::vector<std::string> metrics, InputShape shape)
    : w_(std::move(workspace)),
      learner_(std::move(learner)),
      members_(bind_each<StepSettings>(configs)),
      length_{configs.front()},
      metrics_(std::move(metrics)),
      shape_(shape) {
  set_rates(0);
  Layers layers;
  response_ = learner_->respond(layers);
  measures_ = learner_->measure();
  const auto closes_batch = [](const Op& op) { return std::holds_alternative<SquaredError>(op); };
  if (std::ranges::none_of(measures_, closes_batch)) measures_.emplace_back(NextStep{w_->step});
  update_ = learner_->learn();
  plan_loops();
}

Program Cohort::plain_step() const {
  Program program{w_->gather(w_->feed.training, w_->order, Site::kInput)};
  for (const Program* part : {&response_, &measures_, &update_}) program += *part;
  return with_precision(std::move(program), learner_->precision());
}

Program Cohort::step() const {
  const Program fused = learner_->fused_step();
  return fused.empty() ? plain_step() : fused;
}

void Cohort::plan_loops() {
  const std::optional<Validation> own = learner_->own_validation();
  validation_ = own ? *own : validation_on_whole_batches();
  training_loop_ = std::make_unique<GraphLoop>(w_->backend, step());
  validation_loop_ = std::make_unique<GraphLoop>(w_->backend, validation_.batch);
}

/// Samples that do not fill one batch are repeated until they do.
Validation Cohort::validation_on_whole_batches() {
  const Matrix& samples = w_->feed.validation;
  GatherBatch gather = w_->gather(samples, nullptr, Site::kValidationInput);
  if (samples.rows < w_->rows()) {
    std::vector<int32_t> order(w_->members() * samples.rows + w_->rows());
    for (int i = 0; i < std::ssize(order); ++i) order[i] = i % samples.rows;
    gather.order = w_->arena.copy_of(order);
  }
  Program batch{gather};
  batch += response_;
  return {batch += measures_, gather.batches, {}, gather.batches * w_->rows()};
}

void Cohort::set_rates(int epoch) {
  const double share = std::min(1.0, 2 * (1 - static_cast<double>(epoch) / length_.epochs));
  std::vector<AdamSettings> all;
  for (const StepSettings& member : members_) {
    all.push_back(learner_->adam_settings(static_cast<int>(all.size())));
    all.back().rate =
        static_cast<float>(member.learning_rate * (member.has_constant_rate() ? 1 : share));
  }
  w_->set_adam(std::move(all));
}

/// The last of an epoch's passes over the samples may be a part of one. Each has a key, which seeds
/// its order and noise, and which is the epoch if there is one pass.
double Cohort::train(int epoch) {
  constexpr int kPastAnyEpoch = 1 << 30;  // gives the lead-in random numbers of its own
  w_->backend.run_all(learner_->prepare(epoch));
  const int in_pass = w_->batches();
  const double passes = length_.passes > 0 ? length_.passes : 1;
  const int batches = std::max(1, static_cast<int>(std::lround(passes * in_pass)));
  const int count = ceil_div(batches, in_pass);
  for (int pass = 0; pass < count; ++pass) {
    const int key = epoch * count + pass + (epoch < 0 ? kPastAnyEpoch : 0);
    w_->set_step(int64_t{key} * in_pass);
    w_->set_order(key);
    train_batches(std::min(in_pass, batches - pass * in_pass));
  }
  has_trained_ = true;
  return static_cast<double>(batches) * w_->rows();
}

void Cohort::train_batches(int count) {
  const int stretch = learner_->batches_between_revisions().value_or(count);
  for (; count > 0; count -= stretch) {
    if (std::optional<Program> revised = learner_->revised_response()) {
      response_ = std::move(*revised);
      plan_loops();
    }
    training_loop_->run(std::min(count, stretch));
  }
}

/// Every validation draws the same noise, so its curve shows the model and not the draw.
std::future<std::vector<Averages>> Cohort::evaluate() {
  const ProfileRange range(w_->backend, "validation");
  w_->set_step(0);
  validation_loop_->run(validation_.batches);
  w_->backend.run_all(validation_.rest);
  return w_->collect(validation_.samples);
}

std::future<std::vector<Metrics>> Cohort::begin_epoch(int epoch, bool validate) {
  const ProfileRange range(w_->backend, "epoch");
  set_rates(epoch);
  for (int left = epoch == 0 ? learner_->lead_in() : 0; left > 0; --left) {
    train(-left);
    w_->clear_totals();
  }
  auto training = w_->collect(train(epoch));
  auto validation = validate ? evaluate() : decltype(training)();
  auto weights = learner_->concludes_from_weights()
                     ? w_->weights.fetch_later(0, w_->members(), false)
                     : std::future<std::vector<Tensors>>();
  auto finish = [this, training = std::move(training), validation = std::move(validation),
                 weights = std::move(weights)]() mutable {
    const std::vector<Averages> trained = training.get();
    const auto validated =
        validation.valid() ? validation.get() : std::vector<Averages>(trained.size());
    const auto learned = weights.valid() ? weights.get() : std::vector<Tensors>(trained.size());
    std::vector<Metrics> all(trained.size());
    for (int i = 0; i < w_->members(); ++i)
      all[i] = metrics_of(i, trained[i], validated[i], learned[i]);
    return all;
  };
  return std::async(std::launch::deferred, std::move(finish));
}

Metrics Cohort::metrics_of(int member, Averages training, Averages validation,
                           const Tensors& weights) const {
  if (!validation.empty()) {
    // Adam adds up the weights' penalty, and a validation takes no steps.
    if (training.contains("penalty")) validation["penalty"] = training["penalty"];
    learner_->conclude(validation, member, weights);
  }
  learner_->conclude(training, member, weights);
  for (const auto& [name, value] : validation) training["validation_" + name] = value;
  Metrics metrics;
  for (const std::string& name : metrics_)
    metrics.push_back(training.contains(name) ? static_cast<float>(training[name]) : NAN);
  return metrics;
}

std::future<std::vector<CheckedState>> Cohort::begin_checkpoint(int members) {
  auto states = w_->weights.fetch_later(0, members, true);
  // Before the first epoch there is no order of samples, and nothing new to check.
  auto faults = has_trained_ ? learner_->find_faults() : std::future<std::vector<std::string>>();
  auto finish = [members, states = std::move(states), faults = std::move(faults)]() mutable {
    const auto found = faults.valid() ? faults.get() : std::vector<std::string>(members);
    std::vector<CheckedState> checked;
    for (Tensors& state : states.get())
      checked.push_back({std::move(state), found[checked.size()]});
    return checked;
  };
  return std::async(std::launch::deferred, std::move(finish));
}

void Cohort::restore(int member, const Tensors& state) {
  w_->weights.restore(member, state);
  learner_->weights_replaced();
}

std::vector<std::vector<LayerFields>> Cohort::fields() {
  const ProfileRange range(w_->backend, "fields");
  std::vector<std::vector<LayerFields>> all(members_.size());
  for (int member = 0; member < w_->members(); ++member)
    all[member] = learner_->fields(weights(member));
  learner_->add_measured_fields(all);
  for (std::vector<LayerFields>& layers : all) {
    for (LayerFields& layer : layers) layer.fields.shape = shape_.rows(layer.fields.rows());
  }
  return all;
}

}  // namespace evs
