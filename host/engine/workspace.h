#pragma once

// A cohort's memory on a device: its weights, its batch, its totals and whatever else its programs
// ask for. Every matrix has one copy for each member.

#include <map>

#include "host/engine/builders.h"
#include "host/engine/weights.h"

namespace evs {

/// One member's metrics, by name.
using Averages = std::map<std::string, double>;

/// What a cohort trains on.
struct Feed {
  Matrix training;
  Matrix validation;
  std::vector<uint64_t> seeds;        ///< one for each member
  std::shared_ptr<const void> owner;  ///< of the matrices, if nothing else is
};

/// Nothing here that returns a future or starts with `set` waits for the device.
class Workspace {
 public:
  /// With room for batches of `batch_rows`. With no seeds in its feed it has one member, and can
  /// only encode.
  Workspace(Backend& device, Storage storage, int batch_rows, int inputs, Feed samples = {});
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] int members() const { return arena.models(); }
  [[nodiscard]] bool trains() const { return !feed.seeds.empty(); }
  [[nodiscard]] int rows() const { return input.rows; }
  /// Whole ones, in the training samples.
  [[nodiscard]] int batches() const { return feed.training.rows / rows(); }

  /// One of the weights' tensors, or a row that named_row() made.
  Matrix operator[](const std::string& name) const {
    return named_rows_.contains(name) ? named_rows_.at(name) : weights[name];
  }
  /// Zeros that are never stored, and that others can find by their name.
  Matrix named_row(const std::string& name, int cols) {
    return named_rows_[name] = matrix(1, cols);
  }
  Matrix matrix(int rows, int cols) { return arena.matrix(rows, cols); }
  Matrix like(const Matrix& other) { return matrix(other.rows, other.cols); }
  /// A row for each sample of the batch.
  Matrix batch(int cols) { return matrix(rows(), cols); }
  /// All members share these two, which must only be read.
  Matrix constant(const Array& values);
  Matrix ones(int rows, int cols);
  Coefficient per_member(Coefficient::Function of) { return {coefficients_, std::move(of), false}; }
  /// `x` over the number of samples in a batch.
  [[nodiscard]] Coefficient per_sample(const Coefficient& x) const {
    return x / static_cast<float>(rows());
  }

  /// Lets a workspace that only encodes draw noise. It must come before any program is built.
  void encode_with_noise(uint64_t seed);
  [[nodiscard]] bool encodes_with_noise() const { return !trains() && seeds != nullptr; }
  /// The input with Gaussian noise of this standard deviation added, unless it encodes without.
  Matrix noisy_input(const Coefficient& deviation);
  /// For a workspace that encodes with noise: out = values + Gaussian noise.
  GatherBatch add_noise(const Matrix& out, const Matrix& values, const Coefficient& deviation,
                        Site site);
  /// The same, from `input` to `noisy`.
  GatherBatch add_input_noise() {
    return add_noise(noisy, input, input_noise_, Site::kValidationInput);
  }

  /// out = scale (the sum of a batch's rows) + keep out
  Matmul column_sums(const Matrix& out, const Matrix& values, const Scaling& scaling = {});
  /// Of a positive definite matrix.
  InvertChannel invert(const Matrix& out, const Matrix& square);
  /// Adds every value to a metric, which the epoch then divides by its number of samples.
  AddUp add_to_metric(const std::string& metric, const Matrix& values) {
    return {totals({metric}, values.cols), values};
  }
  /// One step on all parameters, from their gradients.
  Adam adam();

  /// A row of sums for each of these metrics.
  Totals totals(std::vector<std::string> metrics, int cols);
  /// Each member's sums, divided by `samples`. They then start again from zero.
  std::future<std::vector<Averages>> collect(double samples);
  void clear_totals();

  /// Fills `input` and `noisy` with the batch that `step` points to.
  [[nodiscard]] GatherBatch gather(const Matrix& samples, const int32_t* in_order, Site site) const;
  void set_order(int key);
  void set_step(int64_t value) { backend.upload_later(step, &value, sizeof value); }
  /// Also sets `rate`, and all that follows from it.
  void set_adam(std::vector<AdamSettings> settings);

  Backend& backend;
  Feed feed;
  Arena arena;
  Weights weights;
  Matrix input;
  Matrix noisy;             ///< see noisy_input()
  int64_t* step = nullptr;  ///< these three are null unless it trains or draws noise
  int32_t* order = nullptr;
  const uint64_t* seeds = nullptr;

 private:
  Arena shared_{backend, 1};
  CoefficientTable coefficients_{arena};
  std::vector<std::pair<std::vector<std::string>, Totals>> totals_;
  std::vector<AdamSettings> adam_settings_ = std::vector<AdamSettings>(members());
  AdamSettings* adam_on_device_ = nullptr;
  std::map<std::string, Matrix> named_rows_;
  Matrix batch_ones_;
  Coefficient input_noise_ = per_member([](int /*member*/) { return 0.0F; });

 public:
  /// Each member's learning rate in the current epoch.
  Coefficient rate{coefficients_, [this](int member) { return adam_settings_[member].rate; }, true};
};

}  // namespace evs
