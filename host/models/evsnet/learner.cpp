#include "host/models/evsnet/learner.h"

#include <array>

namespace evs::evsnet {
namespace {

template <class T>
std::unique_ptr<Download> download_later(Backend& backend, const View<T>& view, int models) {
  return backend.download_later(view.data, models * view.stride * sizeof(T));
}

}  // namespace

Learner::Learner(Backend& device, const Layout& tensors, std::vector<ModelSettings> settings,
                 int rows_in_batch, const DeviceData& data, bool for_fusing)
    : Network(device, tensors, settings, rows_in_batch,
              for_fusing
                  ? columns_of_fused_totals(static_cast<int>(tensors.stages.size()), rows_in_batch)
                  : 0),
      settings_(std::move(settings)),
      order_(arena.array<int32_t>(settings_.size() * data.training.rows)),
      adam_settings_(arena.array<AdamSettings>(settings_.size())) {
  const auto per_model = [&](const auto& of) {
    return arena.copy_of(for_each_model(settings_, of));
  };
  training_patches = data.training;
  validation_patches = data.validation;
  order = order_;
  clean = arena.matrix(rows_in_batch, layout.pixels);
  step = arena.array<int64_t>(1);
  seeds = per_model([](const ModelSettings& model) { return model.seed; });
  input_noise = per_model([](const ModelSettings& model) { return model.input_noise; });
  error_weights = per_model([](const ModelSettings& model) { return model.error_weight; });
  loss_scales = per_model([](const ModelSettings& model) { return model.loss_scale; });
  error = totals.row_range(totals.rows - 2, 1);
  adam = {.parameters = parameters,
          .first_moment = arena.matrix(1, parameters.cols),
          .second_moment = arena.matrix(1, parameters.cols),
          .penalty = totals.row_range(totals.rows - 1, 1),
          .gradients = arena.matrix(1, parameters.cols),
          .penalized = layout.penalized,
          .settings = adam_settings_,
          .step = step,
          .decoder_from = layout.decoder.offset};
  for (Stage& stage : stages) {
    stage.d_stacked = arena.matrix(rows_in_batch, stage.stacked.cols);
    stage.d_output = arena.matrix(rows_in_batch, stage.units());
  }
}

void Learner::set_step(int64_t value) { backend.upload_later(step, &value, sizeof value); }

void Learner::set_adam(const std::vector<AdamSettings>& settings) {
  backend.upload_later(adam_settings_, settings.data(), settings.size() * sizeof(AdamSettings));
}

void Learner::set_order(int epoch) {
  backend.run(Shuffle{order_, seeds, models(), training_patches.rows, epoch});
}

std::future<std::vector<Terms>> Learner::collect(int patches, int steps) {
  auto copy = download_later(backend, totals, models());
  clear_totals();
  return std::async(std::launch::deferred, [this, patches, steps, copy = std::move(copy)] {
    Totals sums = totals;
    sums.data = static_cast<double*>(const_cast<void*>(copy->wait()));  // it is only read
    std::vector<Terms> terms(models());
    for (int model = 0; model < models(); ++model)
      terms[model] = terms_of(sums, model, patches, steps);
    return terms;
  });
}

void Learner::clear_totals() {
  backend.zero(totals.data, totals.models * totals.stride * sizeof(double));
}

Terms Learner::terms_of(const Totals& sums, int model, int patches, int steps) const {
  const auto sum = [&](int row) {
    return std::accumulate(sums.row(model, row), sums.row(model, row) + sums.cols, 0.0);
  };
  const ModelSettings& own = settings_[model];
  Terms terms{.reconstruction = sum(sums.rows - 2) * own.error_weight / patches,
              .penalty = sum(sums.rows - 1) / steps};
  for (int row = 0; const StageSettings& stage : own.stages)
    terms.costs.push_back(sum(row++) * stage.cost_weight / patches);
  return terms;
}

std::future<std::vector<Tensors>> Learner::states(int count) {
  struct Part {
    const SlabLayout& names;
    const char* prefix;
    int64_t stride;
    std::unique_ptr<Download> copy;
  };
  const auto part = [&](const SlabLayout& names, const char* prefix, const Matrix& slab) {
    return Part{names, prefix, slab.stride, download_later(backend, slab, count)};
  };
  std::array parts{part(layout.parameters, "", parameters), part(layout.statistics, "", statistics),
                   part(layout.parameters, kFirstMoment, adam.first_moment),
                   part(layout.parameters, kSecondMoment, adam.second_moment)};
  return std::async(std::launch::deferred, [count, parts = std::move(parts)] {
    std::vector<Tensors> all(count);
    for (const auto& [names, prefix, stride, copy] : parts) {
      const auto* slabs = static_cast<const float*>(copy->wait());
      for (int model = 0; model < count; ++model)
        names.unpack(slabs + model * stride, all[model], prefix);
    }
    return all;
  });
}

void Learner::restore(int member, const Tensors& state) {
  load(member, state);
  layout.parameters.put(backend, adam.first_moment.member(member), state, kFirstMoment);
  layout.parameters.put(backend, adam.second_moment.member(member), state, kSecondMoment);
}

void validate_plainly(Learner& learner, const std::function<void(int)>& whole_batches) {
  const int patches = learner.validation_patches.rows;
  learner.set_step(0);
  whole_batches(patches / learner.batch_size());
  if (const int rest = patches % learner.batch_size(); rest > 0)
    learner.backend.run_all(validation_step(learner, rest));
}

}  // namespace evs::evsnet
