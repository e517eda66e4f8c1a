#include "evs/fit.h"

#include <fmt/format.h>

#include "evs/error.h"
#include "host/config/schema.h"
#include "host/fit/schedule.h"
#include "host/fit/settle.h"
#include "host/fit/stage_information.h"
#include "host/fit/trainer.h"
#include "host/fit/verdict.h"
#include "host/models/precision.h"

namespace evs {
namespace {

void require_one_cohort(const std::vector<Config>& members) {
  for (const Config& member : members) {
    for (const Setting& setting : members[0].schema()) {
      const Value& first = members[0].get(setting.key);
      if (!std::ranges::contains(kCohortRoles, setting.role) || member.get(setting.key) == first)
        continue;
      throw InputError(fmt::format("the members of a Fit must share {}, but it is {} and {}",
                                   setting.key, to_text(first), to_text(member.get(setting.key))));
    }
  }
}

std::vector<Config> settled(std::vector<Config> members, const Data& data, const Model* source,
                            const Model* init) {
  if (members.empty()) throw InputError("a Fit needs at least one member");
  for (Config& config : members) {
    if (init == nullptr && config.given("init"))
      throw InputError("a Fit opens no runs: pass it the model to start from, in place of init");
    config.replace("init", init != nullptr ? "a model in memory" : "");
    if (source != nullptr && config.has("source")) config.replace("source", "a model in memory");
  }
  settle(members, data, [&](const Config& config) -> std::optional<Config> {
    if (source == nullptr)
      throw InputError(model_of(config).definition.name +
                       " needs a source: fit its simple cells first");
    require_simple_cells(source->config, "that model");
    return source->config;
  });
  if (source != nullptr && !takes_source(members[0]))
    throw InputError(model_of(members[0]).definition.name + " is built on no source");
  for (const Config& config : members) {
    model_of(config).check(config);
    if (init != nullptr) require_same_network(config, init->config);
  }
  return members;
}

}  // namespace

struct Fit::State {
  State(std::vector<Config> members, const Data& data, const Compute& compute, Basis basis)
      : checkpoints(members.size()), failures(members.size()), models(members.size()) {
    const double bytes = cohort_bytes(members[0], static_cast<int>(members.size()));
    const Device device = choose_device(compute.device, compute.threads, bytes).devices.front();
    require_room(bytes, device);
    backend = device.open();
    for (Config& config : members) {
      settle_precision(config, precision_name(automatic_precision(*backend)));
      if (config.has(kPrecisionKey) && config.given(kPrecisionKey))
        require_precision(*backend, config, describe(device));
    }
    require_one_cohort(members);
    patches = std::make_shared<const Dataset>(load_dataset(members[0], data, device.threads));
    const ResidentData resident(*backend, patches);
    origin = resident.host->origin;
    last.epochs = EpochSettings{members[0]}.epochs;
    trainer = std::make_unique<Trainer>(*backend, std::move(members), resident, std::move(basis), 1,
                                        hooks());
  }

  TrainingHooks hooks() {
    return {.on_epoch = [this](const Progress& progress) { last = progress; },
            .on_checkpoint =
                [this](int member, Checkpoint state) {
                  (checkpoints[member] = std::move(state)).data_hash = origin.hash;
                },
            .on_failure = [this](int member, const std::string& reason,
                                 const Array& /*history*/) { failures[member] = reason; }};
  }

  void train(int until) {
    std::ranges::fill(models, std::nullopt);
    trainer->train(until);
    if (!std::ranges::contains(failures, "")) throw TrainingFailed(failures[0]);
  }

  void require_member(int member) const {
    if (member < 0 || member >= std::ssize(models))
      throw InputError(fmt::format("there is no member {} of {}: they are counted from 0", member,
                                   models.size()));
  }

  std::vector<Checkpoint> checkpoints;
  std::vector<std::string> failures;
  std::vector<std::optional<Model>> models;  ///< as they stand, once any has been asked for
  std::shared_ptr<const Dataset> patches;
  DataOrigin origin;
  Progress last;
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Trainer> trainer;
};

Fit::Fit(std::vector<Config> members, const Data& data, const Compute& compute,
         std::shared_ptr<const Model> source, const Model* init) {
  members = settled(std::move(members), data, source.get(), init);
  state_ = std::make_unique<State>(
      std::move(members), data, compute,
      Basis{std::move(source), init != nullptr ? init->weights : Tensors{}});
}

Fit::Fit(Fit&&) noexcept = default;
Fit& Fit::operator=(Fit&&) noexcept = default;
Fit::~Fit() = default;

void Fit::train(const std::function<bool(const Progress&)>& go_on) {
  if (!go_on) return state_->train(INT_MAX);
  while (!done() && go_on(epoch())) {
  }
}

Progress Fit::epoch() {
  state_->train(epochs_done() + 1);
  return state_->last;
}

std::vector<std::string> Fit::notes() const { return remarks(state_->origin); }
int Fit::epochs_done() const { return state_->trainer->epochs_done(); }
bool Fit::done() const { return state_->trainer->done(); }

Model Fit::model(int member) {
  state_->require_member(member);
  if (!state_->models[member])
    state_->trainer->with_models([&](int i, Model model) { state_->models[i] = std::move(model); });
  std::optional<Model> model = state_->models[member];
  if (!model) throw TrainingFailed(state_->failures[member]);
  const Verdict verdict = judge_training(model->config, model->history, state_->origin);
  if (verdict.fatal && done()) throw TrainingFailed("the model has not learned: " + verdict.fault);
  model->caution = epochs_done() == 0 ? "it has not been trained" : verdict.fault;
  if (done()) model->information = measure_information(*model, *state_->patches, *state_->backend);
  return *std::move(model);
}

const Checkpoint& Fit::checkpoint(int member) const {
  state_->require_member(member);
  return state_->checkpoints[member];
}

void Fit::restore(std::vector<Checkpoint> checkpoints) {
  const auto require = [](bool holds, const char* need) {
    if (!holds) throw InputError(std::string("restore() needs ") + need);
  };
  require(epochs_done() == 0, "a Fit that has not begun");
  require(checkpoints.size() == state_->models.size(), "one checkpoint for each member");
  for (const Checkpoint& one : checkpoints) {
    require(state_->trainer->can_restore(one),
            "checkpoints of this model, with no more than its epochs");
    require(one.epochs_done() == checkpoints[0].epochs_done(),
            "checkpoints from one epoch, so a member that diverged must be left out");
    require(one.data_hash.empty() || one.data_hash == state_->origin.hash,
            "the data that the checkpoints learned from");
  }
  for (int member = 0; const Checkpoint& one : checkpoints) state_->trainer->restore(member++, one);
  state_->checkpoints = std::move(checkpoints);
  state_->last.epochs_done = epochs_done();
  std::ranges::fill(state_->models, std::nullopt);
}

}  // namespace evs
