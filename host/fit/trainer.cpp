#include "host/fit/trainer.h"

#include <fmt/format.h>

#include <bit>

#include "host/models/precision.h"

namespace evs {

Trainer::Trainer(Backend& backend, std::vector<Config> configs, const ResidentData& data,
                 Basis basis, int width, TrainingHooks hooks)
    : configs_(std::move(configs)),
      hooks_(std::move(hooks)),
      source_(std::move(basis.source)),
      sample_(data.host->sample()),
      contrast_(data.host->origin.contrast),
      image_level_(data.host->origin.level),
      lead_(backend.reads_host_memory() ? 0 : 1),
      in_fp16_(precision_on(backend, configs_.front()).precision == Precision::kFp16),
      healthy_(configs_.size()),
      histories_(configs_.size(), Array({0, std::ssize(metrics_)})) {
  std::ranges::iota(healthy_, 0);
  std::vector<Config> filled = configs_;
  filled.resize(std::max<size_t>(width, filled.size()), configs_.front());
  cohort_ = model_of(filled[0]).make_cohort(backend, filled, data, source_.get(), basis.start);
}

bool Trainer::can_restore(const Checkpoint& checkpoint) const {
  const auto alike = [](const auto& given, const auto& own) {
    return given.first == own.first && given.second.shape == own.second.shape &&
           given.second.is_whole();
  };
  return checkpoint.history.shape == Shape{checkpoint.epochs_done(), std::ssize(metrics_)} &&
         checkpoint.history.is_whole() && checkpoint.epochs_done() <= length_.epochs &&
         std::ranges::equal(checkpoint.state, cohort_->state(0), alike);
}

void Trainer::restore(int member, Checkpoint checkpoint) {
  cohort_->restore(member, checkpoint.state);
  done_ = begun_ = checkpoint.epochs_done();
  histories_[member] = std::move(checkpoint.history);
  // An extended run's old last epoch had a validation that a longer run would not have had.
  for (size_t i = 0; i < metrics_.size() && done_ > 0 && !validates(done_); ++i) {
    if (metrics_[i].starts_with("validation_")) histories_[member].row(done_ - 1)[i] = NAN;
  }
}

void Trainer::train(int until) {
  until = std::min(until, length_.epochs);
  while (begun_ < until && !healthy_.empty() && !(hooks_.stopped && hooks_.stopped())) {
    pending_.push_back({begun_ + 1, cohort_->begin_epoch(begun_, validates(begun_ + 1)), {}});
    if (++begun_ == length_.epochs) break;
    // Before the checkpoint, or a kill between the two would lose the snapshot for good.
    if (takes_snapshot(begun_))
      with_fields(
          [&](int member, auto fields) { hooks_.on_snapshot(member, done_, std::move(fields)); });
    if (hooks_.checkpoint_due && hooks_.checkpoint_due(begun_)) begin_checkpoint();
    catch_up(begun_ - lead_);
  }
  begin_checkpoint();
  catch_up(begun_);
}

void Trainer::with_models(const std::function<void(int, Model)>& use) {
  with_fields([&](int member, std::vector<LayerFields> fields) {
    if (takes_snapshot(done_)) hooks_.on_snapshot(member, done_, fields);
    use(member, {.config = configs_[member],
                 .shape = input_shape(configs_[member]),
                 .weights = cohort_->weights(member),
                 .sample = sample_,
                 .source = source_,
                 .stored_fields = std::move(fields),
                 .history = histories_[member],
                 .contrast = contrast_,
                 .image_level = image_level_});
  });
}

bool Trainer::validates(int epoch) const {
  return length_.validate_every > 0 &&
         (epoch % length_.validate_every == 0 || epoch == length_.epochs);
}

/// Fields change fastest at first, and extending a run moves none of these epochs.
bool Trainer::takes_snapshot(int epoch) const {
  const auto number = static_cast<unsigned>(epoch);
  return hooks_.on_snapshot && length_.snapshots && std::has_single_bit(number) &&
         std::countr_zero(number) % 2 == 0;
}

void Trainer::begin_checkpoint() {
  if (saved_at_ == begun_ || healthy_.empty()) return;
  pending_.push_back({begun_, {}, cohort_->begin_checkpoint(healthy_.back() + 1)});
  saved_at_ = begun_;
}

/// Waits for the work up to the end of that many epochs, and deals with its results.
void Trainer::catch_up(int epochs) {
  while (!pending_.empty() && pending_.front().epochs_done <= epochs) {
    Pending next = std::move(pending_.front());
    pending_.pop_front();
    done_ = next.epochs_done;
    if (next.metrics.valid()) record(next.metrics.get());
    if (next.states.valid()) pass_on(next.states.get());
  }
}

void Trainer::record(const std::vector<Metrics>& all) {
  Progress progress{done_, length_.epochs, std::vector<Measurements>(configs_.size())};
  drop_failures([&](int member) -> std::string {
    const Metrics& metrics = all[member];
    if (!std::isfinite(metrics[0])) return "the loss stopped being finite";
    // In the history, such a validation would look like one that had not run.
    if (in_fp16_ && validates(done_) &&
        !std::ranges::all_of(metrics, [](float v) { return std::isfinite(v); }))
      return "the validation loss stopped being finite";
    Array& history = histories_[member];
    history.values.append_range(metrics);
    ++history.shape[0];
    for (size_t i = 0; i < metrics.size(); ++i)
      progress.metrics[member].emplace_back(metrics_[i], metrics[i]);
    return "";
  });
  if (hooks_.on_epoch) hooks_.on_epoch(progress);
}

void Trainer::pass_on(std::vector<CheckedState> states) {
  drop_failures([&](int member) -> std::string {
    auto& [tensors, fault] = states[member];
    // An epoch's last step can ruin the weights after its loss was taken.
    for (const auto& [name, tensor] : tensors) {
      if (!tensor.finite()) return "the weights stopped being finite";
    }
    if (fault.empty() && hooks_.on_checkpoint)
      hooks_.on_checkpoint(member, {std::move(tensors), histories_[member]});
    return fault;
  });
}

/// Calls use(member) for each healthy member, and fails those for which it returns a fault.
void Trainer::drop_failures(const std::function<std::string(int)>& use) {
  for (const int member : std::vector(healthy_)) {
    const std::string fault = use(member);
    if (fault.empty()) continue;
    std::erase(healthy_, member);
    if (hooks_.on_failure)
      hooks_.on_failure(member, fmt::format("{} in epoch {}", fault, done_), histories_[member]);
  }
}

void Trainer::with_fields(const std::function<void(int, std::vector<LayerFields>)>& use) {
  catch_up(begun_);
  if (healthy_.empty()) return;
  auto all = cohort_->fields();
  drop_failures([&](int member) -> std::string {
    for (const LayerFields& layer : all[member]) {
      if (!layer.fields.finite()) return "the fields stopped being finite";
    }
    use(member, std::move(all[member]));
    return "";
  });
}

}  // namespace evs
