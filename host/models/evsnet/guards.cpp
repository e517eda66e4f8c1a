#include "host/models/evsnet/guards.h"

#include <fmt/format.h>

#include <bit>

#include "host/base/random.h"

namespace evs::evsnet {
namespace {

/// Four times the rounding of the FP16 number in which a result is stored.
constexpr double kKernelLimit = 2e-3;
/// Stands in for a tensor's size where a sum has happened to cancel.
constexpr double kLeastState = 1e-3;
constexpr int64_t kFirstStep = 1000;

double largest_error(std::span<const float> got, std::span<const float> expected,
                     double least = 0) {
  double error = 0;
  double size = least;
  for (size_t i = 0; i < got.size(); ++i) {
    const double difference = std::abs(double{got[i]} - expected[i]);
    if (!std::isfinite(difference)) return NAN;
    error = std::max(error, difference);
    size = std::max<double>(size, std::abs(expected[i]));
  }
  return error == 0 ? 0 : error / size;
}

std::vector<float> fetch(Backend& backend, const Matrix& matrix) {
  const int64_t size = int64_t{matrix.rows} * matrix.cols;
  std::vector<float> values(matrix.models * size);
  for (int model = 0; model < matrix.models; ++model)
    download(backend, &values[model * size], matrix.member(model));
  return values;
}

void fill(Array& array, Random& random, double low, double high) {
  for (float& value : array.values) value = static_cast<float>(random.uniform(low, high));
}

Array made_up_patches(int count, int pixels) {
  Random random({0, 0, Site::kTest});
  Array patches({count, pixels});
  fill(patches, random, 0, 1);
  return patches;
}

/// The loss's scale is far below training's, since an overflow is no fault of a kernel.
std::vector<ModelSettings> made_up_models(const Layout& layout, int count, int batch_size) {
  const auto scale = static_cast<float>(std::bit_ceil(static_cast<unsigned>(batch_size))) / 64;
  std::vector<ModelSettings> models;
  for (int model = 0; model < count; ++model) {
    const auto m = static_cast<float>(model % 3);
    models.push_back(
        {(uint64_t{7} << 32U) + model, 0.1F + 0.1F * m, 1 / (1 + 7 * m), scale * std::exp2(2 * m)});
    for (size_t stage = 0; stage < layout.stages.size(); ++stage) {
      const bool sigmoid = (model + stage) % 2 == 0;
      models.back().stages.push_back({sigmoid ? Activation::kSigmoid : Activation::kLeakyRelu,
                                      model != 1 || stage != 0, 0.5F + m, 0.05F + 0.1F * m, 2 + m,
                                      0.02F + 0.03F * m});
    }
  }
  return models;
}

/// As in the middle of training, so that no term of any update is zero. FP16 holds the weights
/// exactly, so that both paths have the same ones. Narrow stages get weights that cannot cancel,
/// since batch norm would magnify what rounding left.
Tensors made_up_state(const Layout& layout, int model) {
  constexpr int kFewInputs = 3;
  Random random({static_cast<uint64_t>(model), 1, Site::kTest});
  Tensors state;
  for (auto& [name, tensor] : layout.initial_weights(model)) {
    if (name.ends_with("norm.weight") || name.ends_with("running_var")) {
      fill(tensor, random, 0.5, 1.5);
    } else if (name.ends_with("norm.bias") || name.ends_with("running_mean")) {
      fill(tensor, random, -0.3, 0.3);
    } else if (name == "decoder.weight") {
      const double bound = 1 / std::sqrt(std::max(tensor.rows(), tensor.cols()));
      fill(tensor, random, -bound, bound);
    } else if (tensor.shape.size() == 2 && tensor.cols() <= kFewInputs) {
      fill(tensor, random, 0.5, 1);
    }
    for (float& value : tensor.values) value = std::round(value * 1024) / 1024;
    fill(state[kFirstMoment + name] = tensor, random, -1e-3, 1e-3);
    fill(state[kSecondMoment + name] = tensor, random, 1e-4, 2e-4);
    state[name] = tensor;
  }
  return state;
}

/// The matrix that an operation completes, if the fused kernels store one in its place.
std::optional<Matrix> result_of(const Op& op) {
  if (const auto* o = std::get_if<GatherBatch>(&op)) return o->noisy;
  if (const auto* o = std::get_if<BiasRelu>(&op)) return o->values;
  if (const auto* o = std::get_if<StageForward>(&op)) return o->output;
  if (const auto* o = std::get_if<SquaredError>(&op)) return o->estimate;
  if (const auto* o = std::get_if<StageBackward>(&op)) return o->d_sum;
  if (const auto* o = std::get_if<ReluBackward>(&op)) return o->d_values;
  return std::nullopt;
}

void compare_terms(const std::string& pass, const std::vector<Terms>& got,
                   const std::vector<Terms>& expected, std::vector<Comparison>& found) {
  const auto add = [&](const char* term, double a, double b) {
    found.push_back({pass + term, a == b ? 0 : std::abs(a / b - 1), kKernelLimit});
  };
  for (size_t model = 0; model < got.size(); ++model) {
    add("'s error", got[model].reconstruction, expected[model].reconstruction);
    add("'s penalty", got[model].penalty, expected[model].penalty);
    for (size_t stage = 0; stage < got[model].costs.size(); ++stage)
      add("'s metabolic cost", got[model].costs[stage], expected[model].costs[stage]);
  }
}

/// A step moves a tensor only a little, so it is judged by that move.
void compare_changes(const Tensors& before, Tensors got, Tensors expected,
                     std::vector<Comparison>& found) {
  for (auto& [name, tensor] : got) {
    for (Array* after : {&tensor, &expected.at(name)}) {
      std::ranges::transform(after->values, before.at(name).values, after->values.begin(),
                             std::minus<>());
    }
    const double least = name.starts_with(kSecondMoment) ? kLeastState * kLeastState : kLeastState;
    found.push_back({"the change in " + name,
                     largest_error(tensor.values, expected.at(name).values, least), kKernelLimit});
  }
}

Map copy_of(const Matrix& from, const Matrix& to) {
  return {to, Rule::kLinear, from, from, from, {1, 0, 0}};
}

}  // namespace

KernelCheck::KernelCheck(Backend& backend, const Layout& layout, int batch_size, int models,
                         const FusionOptions& fusion)
    : patches_(made_up_patches(3 * batch_size, layout.pixels)),
      resident_(make_resident(backend, patches_)),
      // Validation ends with a short batch.
      learner_(backend, layout, made_up_models(layout, models, batch_size), batch_size,
               {resident_.matrix, resident_.matrix.row_range(1, batch_size + batch_size / 3 + 1)},
               /*for_fusing=*/true),
      fused_(backend.fuse(learner_, fusion)) {
  std::vector<AdamSettings> adam;
  for (int model = 0; model < models; ++model) {
    first_states_.push_back(made_up_state(layout, model));
    adam.push_back(
        {0.01F / static_cast<float>(model + 1), 0.02F, model % 2 == 0 ? 0 : 0.003F, 1.5F, 0.5F});
  }
  learner_.set_adam(adam);
  learner_.set_order(0);
}

void KernelCheck::rewind() {
  for (int model = 0; model < learner_.models(); ++model)
    learner_.restore(model, first_states_[model]);
  learner_.backend.run(fused_->load_weights());
  learner_.set_step(kFirstStep);
  learner_.clear_totals();
}

std::vector<Comparison> KernelCheck::compare_instructions() {
  constexpr int kSize = 16;
  Backend& backend = learner_.backend;
  Random random({0, 2, Site::kTest});
  Array factors({2 * kSize, kSize});
  for (float& value : factors.values) value = static_cast<float>(random.below(15) - 7);
  Arena arena(backend, 1);
  const Matrix both = arena.matrix(2 * kSize, kSize);
  const Matrix a = both.row_range(0, kSize);
  const Matrix b = both.row_range(kSize, kSize);
  const Matrix products = arena.matrix(3 * kSize, kSize);
  const Matrix expected = arena.matrix(kSize, kSize);
  upload(backend, both, factors.values.data());
  backend.run(fused_->try_instructions(products, a, b));

  std::vector<Comparison> found;
  for (int i = 0; const char* name : {"mma", "ldmatrix.trans", "movmatrix"}) {
    backend.run(
        Matmul{.c = expected, .a = a, .b = b, .transpose_a = i == 1, .transpose_b = i == 0});
    const std::vector<float> got = fetch(backend, products.row_range(kSize * i++, kSize));
    found.push_back({fmt::format("a product of whole numbers by {}", name),
                     largest_error(got, fetch(backend, expected)), 0});
  }
  return found;
}

std::vector<Comparison> KernelCheck::compare_kernels() {
  const int models = learner_.models();
  std::vector<Comparison> found;
  rewind();
  learner_.backend.run_all(fused_->training_step());
  const std::vector<Terms> fused_terms = learner_.collect(1).get();
  const std::vector<Tensors> fused_states = learner_.states(models).get();
  rewind();
  follow_fused_step(found);
  compare_terms("a step", fused_terms, learner_.collect(1).get(), found);
  const std::vector<Tensors> plain_states = learner_.states(models).get();
  for (int model = 0; model < models; ++model)
    compare_changes(first_states_[model], fused_states[model], plain_states[model], found);
  compare_validation(found);
  return found;
}

/// Runs the plain step, but carries on from each result that the fused kernels stored. Otherwise a
/// few ReLUs would change side, and right gradients would differ by several percent.
void KernelCheck::follow_fused_step(std::vector<Comparison>& found) {
  Backend& backend = learner_.backend;
  for (int number = 0; const Op& op : training_step(learner_)) {
    ++number;
    backend.run(op);
    const std::optional<Matrix> result = result_of(op);
    if (!result) continue;
    const std::vector<float> expected = fetch(backend, *result);
    backend.run(fused_->reveal(*result));
    found.push_back({fmt::format("the result of operation {}, {}", number, name_of(op)),
                     largest_error(fetch(backend, *result), expected), kKernelLimit});
  }
}

void KernelCheck::compare_validation(std::vector<Comparison>& found) {
  Backend& backend = learner_.backend;
  rewind();
  backend.run(fused_->validation());
  const std::vector<Terms> fused_terms = learner_.collect(1).get();
  validate_plainly(learner_, [&](int batches) {
    for (; batches > 0; --batches)
      backend.run_all(validation_step(learner_, learner_.batch_size()));
  });
  compare_terms("a validation", fused_terms, learner_.collect(1).get(), found);
}

std::vector<Tensors> KernelCheck::replay(int steps) {
  rewind();
  Program program;
  for (int step = 0; step < steps; ++step) program += fused_->training_step();
  const auto graph = learner_.backend.record(program);
  graph->replay();
  return learner_.states(learner_.models()).get();
}

Comparison KernelCheck::compare_replay(int steps) {
  Backend& backend = learner_.backend;
  rewind();
  for (int step = 0; step < steps; ++step) {
    for (const Op& op : fused_->training_step()) {
      backend.run(op);
      backend.wait();
    }
    backend.run(fused_->load_weights());
  }
  const std::vector<Tensors> expected = learner_.states(learner_.models()).get();
  const std::vector<Tensors> got = replay(steps);
  Comparison worst{fmt::format("the state after {} steps, when they are taken again", steps)};
  for (size_t model = 0; model < got.size(); ++model) {
    for (const auto& [name, tensor] : got[model]) {
      if (worst.holds())
        worst.error = largest_error(tensor.values, expected[model].at(name).values);
    }
  }
  return worst;
}

void require_sound_kernels(const Learner& learner, const FusedAutoencoder& fused) {
  const ProfileRange range(learner.backend, "kernel check");
  FusionOptions fusion = fused.options();
  // Half moments never reach the state that is compared.
  if (fusion.storage == AdamStorage::kHalfMoments) fusion.storage = AdamStorage::kPlain;
  // In a smaller batch, batch norm's gradient is all cancellation. A larger one adds only time.
  KernelCheck kernel_check(learner.backend, learner.layout,
                           std::clamp(learner.batch_size(), 8, 1000), std::min(learner.models(), 2),
                           fusion);
  const auto require = [](const std::vector<Comparison>& all) {
    const auto fault = std::ranges::find_if_not(all, &Comparison::holds);
    if (fault == all.end()) return;
    throw std::runtime_error(fmt::format(
        "the FP16 kernels failed their check on this GPU: {} is off by {:.2g}, where {:.2g} is "
        "allowed. --set train.precision=tf32 trains without them: give it with --resume for a "
        "run, or with a new --out for a sweep",
        fault->what, fault->error, fault->limit));
  };
  require(kernel_check.compare_instructions());
  require(kernel_check.compare_kernels());
  require({kernel_check.compare_replay(16)});
}

std::future<std::vector<std::string>> compare_losses(Learner& learner,
                                                     const FusedAutoencoder& fused,
                                                     const Matrix& spare) {
  const int rows = learner.batch_size();
  const auto loss_by = [&](const Program& program) {
    learner.set_step(0);
    learner.backend.run_all(program);
    return learner.collect(rows);
  };
  learner.backend.run(copy_of(learner.statistics, spare));
  auto got = loss_by(fused.training_loss());
  auto expected = loss_by(training_loss(learner));
  learner.backend.run(copy_of(spare, learner.statistics));

  // Rounding averages out less in a small batch, and is all that is left of a loss near zero.
  const double limit = 1e-3 * std::max(1.0, 256.0 / rows);
  constexpr double kNegligibleForPixel = 1e-6;
  auto judge = [limit, &learner, got = std::move(got), expected = std::move(expected)]() mutable {
    const std::vector<Terms> plain = expected.get();
    std::vector<std::string> faults;
    for (int model = 0; const Terms& terms : got.get()) {
      const double a = terms.without_penalty();
      const double b = plain[model].without_penalty();
      const double negligible =
          kNegligibleForPixel * learner.layout.pixels * learner.settings(model++).error_weight;
      const bool close = std::abs(a - b) <= limit * b + negligible && std::isfinite(b);
      faults.push_back(
          close ? "" : fmt::format("a batch's loss was {:.6g} in FP16 but {:.6g} in FP32", a, b));
    }
    return faults;
  };
  return std::async(std::launch::deferred, std::move(judge));
}

}  // namespace evs::evsnet
