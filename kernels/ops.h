#pragma once

// The operations that models are written in. Each is plain data, outputs first, and acts on every
// model of a cohort. Pointers are to a back end's memory, and per-model ones have one entry a
// model.

#include <cstdint>
#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "kernels/math/adam.h"
#include "kernels/math/philox.h"
#include "kernels/math/rules.h"
#include "kernels/math/stage.h"
#include "kernels/view.h"

namespace evs {

/// Where an operation's Gaussian noise comes from. Element (row, col) takes number
/// row * round_up(cols, 4) + col of its key's sequence, whatever the back end or launch shape.
struct Noise {
  const uint64_t* seeds = nullptr;  ///< per model; null turns the noise off
  const int64_t* step = nullptr;    ///< on the device, so that a replayed graph sees it change
  Site site = Site::kInput;
};

/// How a product's factors are rounded. Its sums are always formed in single precision. kFp16
/// belongs to the fused kernels of kernels/fusion.h, and never to a Matmul.
enum class Precision : uint8_t { kFp32, kTf32, kBf16, kFp16 };

/// A number that all models share, or one for each of them. The latter lie on the device, so that a
/// replayed graph sees them change.
struct Scalar {
  float value = 0;
  const float* per_model = nullptr;

  [[nodiscard]] EVS_HD float of(int model) const {
    return per_model != nullptr ? per_model[model] : value;
  }
};

/// c = scale a b, with either factor transposed, and with keep c added if it accumulates.
struct Matmul {
  static constexpr const char* kName = "matmul";
  Matrix c;
  Matrix a;
  Matrix b;
  bool transpose_a = false;
  bool transpose_b = false;
  bool accumulate = false;
  Precision precision = Precision::kFp32;
  Scalar scale{1};
  Scalar keep{1};
  bool sparse_a = false;  ///< a hint that it is mostly zeros
  /// Like c. cuBLAS has one scale and one keep for all models, so if either is per model, a GPU
  /// forms a b here first.
  Matrix unscaled;

  [[nodiscard]] int depth() const { return transpose_a ? a.rows : a.cols; }
};

/// Each model's order of patches for an epoch: the stable sort of 0..count-1 by Philox keys.
/// It may allocate, so it is never part of a graph.
struct Shuffle {
  static constexpr const char* kName = "shuffle";
  int32_t* order = nullptr;  ///< [models][count]
  const uint64_t* seeds = nullptr;
  int models = 0;
  int count = 0;
  int64_t epoch = 0;
};

/// Copies batch number (*step % batches) of the patches, and a second copy with noise added.
struct GatherBatch {
  static constexpr const char* kName = "gather_batch";
  Matrix clean;  ///< may have fewer rows than batch_size, for a last short batch
  Matrix noisy;
  Matrix patches;                  ///< shared by all models
  const int32_t* order = nullptr;  ///< [models][patches.rows]; null for the stored order
  int batch_size = 0;
  int batches = 0;
  const float* noise_levels = nullptr;  ///< per model
  Noise noise;                          ///< always on; its step also picks the batch
};

/// values = relu(values + bias)
struct BiasRelu {
  static constexpr const char* kName = "bias_relu";
  Matrix values;
  Matrix bias;
};

/// How a GPU does the product inside StageForward. The CPU always calls its library.
enum class StageProduct : uint8_t { kAuto, kFused, kLibrary };

/// output = activation(batch_norm(sum + hidden residual') + noise), and its metabolic cost.
struct StageForward {
  static constexpr const char* kName = "stage_forward";
  Matrix output;
  Matrix sum;                ///< in: the skip path. Out: the normalised sum, before gain and shift
  Matrix inverse_deviation;  ///< out, per unit
  Totals cost;               ///< per unit, summed over rows and not weighted
  Matrix running_mean;
  Matrix running_variance;
  Matrix hidden;  ///< these two have no columns if there is no residual path
  Matrix residual;
  Matrix gain;
  Matrix shift;
  const StageSettings* settings = nullptr;  ///< per model
  Noise noise;
  bool training = false;  ///< use and record the batch's statistics, not the running ones
  StageProduct product = StageProduct::kAuto;
  Precision precision = Precision::kFp32;  ///< of a library's product; the fused one is FP32
};

/// From the gradient at a stage's output to those of its summed input, gain and shift. It adds the
/// metabolic cost's own gradient.
struct StageBackward {
  static constexpr const char* kName = "stage_backward";
  Matrix d_sum;
  Matrix d_gain;
  Matrix d_shift;
  Matrix d_output;
  Matrix output;
  Matrix normalized;
  Matrix inverse_deviation;
  Matrix gain;
  const StageSettings* settings = nullptr;  ///< per model
  bool training = true;  ///< the statistics were the batch's, so the gradient passes through them

  /// The share of the batch's statistics that is each row's.
  [[nodiscard]] EVS_HD float row_share() const {
    return training ? 1 / static_cast<float>(output.rows) : 0;
  }
};

/// Zeroes the gradient where the ReLU was off, and sums it into the bias's gradient.
struct ReluBackward {
  static constexpr const char* kName = "relu_backward";
  Matrix d_values;
  Matrix d_bias;
  Matrix values;
};

/// The squared error of (estimate + bias) against the target, and the gradients of
/// weight * its mean over rows.
///
/// It also closes the batch by adding 1 to *step. It never reads the counter, so the increment
/// cannot race, and a training step is spared the launch of a NextStep.
struct SquaredError {
  static constexpr const char* kName = "squared_error";
  Matrix estimate;  ///< out: its own gradient
  Matrix d_bias;
  Totals error;  ///< per column, summed over rows and not weighted
  int64_t* step = nullptr;
  Matrix bias;
  Matrix target;
  const float* weights = nullptr;  ///< per model
};

/// Closes a batch that has no SquaredError.
struct NextStep {
  static constexpr const char* kName = "next_step";
  int64_t* step = nullptr;
};

/// One Adam step on a whole slab of parameters (one row a model), with the weight penalty.
struct Adam {
  static constexpr const char* kName = "adam";
  static constexpr int kChunk = 2048;  ///< parameters that share one element of `penalty`
  Matrix parameters;
  Matrix first_moment;
  Matrix second_moment;
  Totals penalty;  ///< weighted, of the parameters before the step
  Matrix gradients;
  int penalized = 0;                       ///< the penalty covers this many, a multiple of kQuad
  const AdamSettings* settings = nullptr;  ///< per model
  const int64_t* step = nullptr;           ///< batches closed so far: 1 in the first step
  /// The penalized parameters from here on are the decoder's. It is a multiple of kQuad.
  int decoder_from = penalized;
};

/// The amplitude spectra of square fields, and the thesis's orientedness, which is their
/// elongation. It may allocate, so it is never part of a graph.
struct Spectra {
  static constexpr const char* kName = "spectra";
  Matrix amplitudes;               ///< as `fields`, with zero frequency at (size / 2, size / 2)
  double* orientedness = nullptr;  ///< one a field
  Matrix fields;                   ///< one model; a row is a field
  int size = 0;
};

/// out = rule(a, b, c), element by element. `out` may be one of the others.
struct Map {
  static constexpr const char* kName = "map";
  Matrix out;
  Rule rule = Rule::kLinear;
  Matrix a;
  Matrix b;
  Matrix c;
  Scalar p;
  Scalar q;
  Scalar r;

  [[nodiscard]] EVS_HD RuleConstants constants(int model) const {
    return {p.of(model), q.of(model), r.of(model)};
  }
};

/// Adds each column's sum to its total.
struct AddUp {
  static constexpr const char* kName = "add_up";
  Totals totals;
  Matrix values;
};

/// Multiplies each row by length / (offset + its own length). A row of zeros stays so.
struct NormalizeRows {
  static constexpr const char* kName = "normalize_rows";
  Matrix values;
  float length = 1;
  float offset = 0;

  [[nodiscard]] EVS_HD float factor(float squares) const {
    return squares == 0 ? 0 : length / (offset + sqrtf(squares));
  }
};

/// Sets the first of each row's largest elements to 1, and the others to 0.
struct PickWinners {
  static constexpr const char* kName = "pick_winners";
  Matrix values;
};

/// For each row g of `gains`, inverts M = diag(g) signal diag(g) + noise I, which must be positive
/// definite: the covariance of noisy channels with those gains.
struct InvertChannel {
  static constexpr const char* kName = "invert_channel";
  static constexpr int kLargest = 1024;
  Matrix inverses;   ///< a row is diag(g) M⁻¹ diag(g), laid out with the pitch of `signal`
  Matrix diagonals;  ///< of M⁻¹
  Matrix log_determinants;
  Matrix signal;
  Matrix gains;
  Scalar noise;
};

/// A launch that a back end has prepared for itself, such as a fused kernel. No other can run it.
struct Prepared {
  const char* name = "";
  double bytes = 0;  ///< what it reads and writes, if nothing stayed in a cache
  std::function<void()> launch;
};

using Op = std::variant<Matmul, Shuffle, GatherBatch, BiasRelu, StageForward, StageBackward,
                        ReluBackward, SquaredError, NextStep, Adam, Spectra, Map, AddUp,
                        NormalizeRows, PickWinners, InvertChannel, Prepared>;
using Program = std::vector<Op>;

template <class Operation>
const char* name_of(const Operation& /*op*/) {
  return Operation::kName;
}
inline const char* name_of(const Prepared& op) { return op.name; }
inline const char* name_of(const Op& op) {
  return std::visit([](const auto& o) { return name_of(o); }, op);
}

inline Program& operator+=(Program& program, const Program& more) {
  program.insert(program.end(), more.begin(), more.end());
  return program;
}

/// The product, if any, that StageForward starts with, for back ends that leave it to a library.
inline std::optional<Matmul> residual_product(const StageForward& op) {
  if (op.hidden.cols == 0) return std::nullopt;
  return Matmul{.c = op.sum,
                .a = op.hidden,
                .b = op.residual,
                .transpose_b = true,
                .accumulate = true,
                .precision = op.precision};
}

/// The program with all of its products at that precision.
inline Program with_precision(Program program, Precision precision) {
  for (Op& op : program) {
    if (auto* product = std::get_if<Matmul>(&op)) product->precision = precision;
    if (auto* stage = std::get_if<StageForward>(&op)) stage->precision = precision;
  }
  return program;
}

}  // namespace evs
