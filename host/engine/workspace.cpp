#include "host/engine/workspace.h"

namespace evs {

Workspace::Workspace(Backend& device, Storage storage, int batch_rows, int inputs, Feed samples)
    : backend(device),
      feed(std::move(samples)),
      arena(device, std::max(1, static_cast<int>(feed.seeds.size()))),
      weights(arena, std::move(storage), trains()),
      input(matrix(batch_rows, inputs)),
      noisy(trains() ? like(input) : input) {
  if (!trains()) return;
  step = arena.array<int64_t>(1);
  order = arena.array<int32_t>(feed.seeds.size() * feed.training.rows);
  seeds = arena.copy_of(feed.seeds);
}

Matrix Workspace::constant(const Array& values) {
  Matrix shared = shared_.matrix(values.rows(), values.cols());
  upload(backend, shared, values.values.data());
  shared.models = members();
  shared.stride = 0;
  return shared;
}

Matrix Workspace::ones(int rows, int cols) {
  Array values({rows, cols});
  std::ranges::fill(values.values, 1.0F);
  return constant(values);
}

void Workspace::encode_with_noise(uint64_t seed) {
  noisy = like(input);
  step = arena.array<int64_t>(1);
  seeds = arena.copy_of(std::vector{seed});
}

GatherBatch Workspace::add_noise(const Matrix& out, const Matrix& values,
                                 const Coefficient& deviation, Site site) {
  return {.clean = like(values),
          .noisy = out,
          .patches = values,
          .batch_size = rows(),
          .batches = 1,
          .noise_levels = arena.copy_of(std::vector{deviation.of(0)}),
          .noise = {seeds, step, site}};
}

Matrix Workspace::noisy_input(const Coefficient& deviation) {
  input_noise_ = per_member([deviation](int member) { return deviation.of(member); });
  return noisy;
}

Matmul Workspace::column_sums(const Matrix& out, const Matrix& values, const Scaling& scaling) {
  if (batch_ones_.data == nullptr) batch_ones_ = ones(1, rows());
  return product(out, batch_ones_, values, scaling);
}

InvertChannel Workspace::invert(const Matrix& out, const Matrix& square) {
  return {.inverses = flattened(out),
          .diagonals = matrix(1, square.cols),
          .log_determinants = matrix(1, 1),
          .signal = square,
          .gains = ones(1, square.cols)};
}

Adam Workspace::adam() {
  if (adam_on_device_ == nullptr) adam_on_device_ = arena.copy_of(adam_settings_);
  return {.parameters = weights.parameters,
          .first_moment = weights.first_moment,
          .second_moment = weights.second_moment,
          .penalty = arena.totals(ceil_div(weights.parameters.cols, Adam::kChunk)),
          .gradients = weights.gradients,
          .settings = adam_on_device_,
          .step = step};
}

Totals Workspace::totals(std::vector<std::string> metrics, int cols) {
  const Totals sums = arena.matrix<double>(static_cast<int>(metrics.size()), cols);
  return totals_.emplace_back(std::move(metrics), sums).second;
}

std::future<std::vector<Averages>> Workspace::collect(double samples) {
  std::vector<std::unique_ptr<Download>> copies;
  copies.reserve(totals_.size());
  for (const auto& [names, sums] : totals_)
    copies.push_back(download_later(backend, sums, members()));
  clear_totals();
  return std::async(std::launch::deferred, [this, samples, copies = std::move(copies)] {
    std::vector<Averages> all(members());
    for (size_t i = 0; i < copies.size(); ++i) {
      auto [names, sums] = totals_[i];
      sums.data = static_cast<double*>(const_cast<void*>(copies[i]->wait()));  // it is only read
      for (int member = 0; member < members(); ++member) {
        for (int row = 0; row < sums.rows; ++row) {
          const double* first = sums.row(member, row);
          all[member][names[row]] += std::accumulate(first, first + sums.cols, 0.0) / samples;
        }
      }
    }
    return all;
  });
}

void Workspace::clear_totals() {
  for (const auto& [names, sums] : totals_)
    backend.zero(sums.data, sums.models * sums.stride * sizeof(double));
}

GatherBatch Workspace::gather(const Matrix& samples, const int32_t* in_order, Site site) const {
  return {.clean = input,
          .noisy = noisy,
          .patches = samples,
          .order = in_order,
          .batch_size = rows(),
          .batches = std::max(1, samples.rows / rows()),
          .noise_levels = input_noise_.on_device().per_model,
          .noise = {seeds, step, site}};
}

void Workspace::set_order(int key) {
  backend.run(Shuffle{order, seeds, members(), feed.training.rows, key});
}

void Workspace::set_adam(std::vector<AdamSettings> settings) {
  adam_settings_ = std::move(settings);
  coefficients_.refresh();
  if (adam_on_device_ != nullptr)
    backend.upload_later(adam_on_device_, adam_settings_.data(), members() * sizeof(AdamSettings));
}

}  // namespace evs
