#include "host/models/evsnet/kernel_check.h"

#include <fmt/format.h>

#include <bit>

#include "host/base/random.h"
#include "host/models/precision.h"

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
std::vector<MemberSettings> made_up_models(const Layout& layout, int count, int batch_size) {
  const auto scale = static_cast<float>(std::bit_ceil(static_cast<unsigned>(batch_size))) / 64;
  std::vector<MemberSettings> models;
  for (int model = 0; model < count; ++model) {
    const auto m = static_cast<float>(model % 3);
    models.push_back({0.1F + 0.1F * m, 1 / (1 + 7 * m), scale * std::exp2(2 * m)});
    for (size_t stage = 0; stage < layout.stages.size(); ++stage) {
      models.back().stages.push_back({static_cast<Activation>((model + stage) % 3),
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

void compare_terms(const std::string& pass, const std::vector<Averages>& got,
                   const std::vector<Averages>& expected, std::vector<Comparison>& found) {
  for (size_t model = 0; model < got.size(); ++model) {
    for (const auto& [term, a] : got[model]) {
      const double b = expected[model].at(term);
      found.push_back(
          {fmt::format("{}'s {}", pass, term), a == b ? 0 : std::abs(a / b - 1), kKernelLimit});
    }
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

/// Validation ends with a short batch.
Feed made_up_feed(const Matrix& patches, int batch_size, int models) {
  Feed feed{patches, patches.row_range(1, batch_size + batch_size / 3 + 1),
            std::vector<uint64_t>(models)};
  std::ranges::iota(feed.seeds, uint64_t{7} << 32U);
  return feed;
}

}  // namespace

KernelCheck::KernelCheck(Backend& backend, const Layout& layout, int batch_size, int models,
                         const FusionOptions& fusion)
    : patches_(made_up_patches(3 * batch_size, layout.pixels)),
      resident_(make_resident(backend, patches_)),
      w_(backend, layout.storage, batch_size, layout.pixels,
         made_up_feed(resident_.matrix, batch_size, models)),
      net_(w_, layout, made_up_models(layout, models, batch_size), /*for_fusing=*/true),
      fused_(backend.fuse(net_, fusion)) {
  std::vector<AdamSettings> adam;
  for (int model = 0; model < models; ++model) {
    first_states_.push_back(made_up_state(layout, model));
    adam.push_back(
        {0.01F / static_cast<float>(model + 1), 0.02F, model % 2 == 0 ? 0 : 0.003F, 1.5F, 0.5F});
  }
  w_.set_adam(adam);
  w_.set_order(0);
}

void KernelCheck::rewind() {
  for (int model = 0; model < net_.models(); ++model)
    w_.weights.restore(model, first_states_[model]);
  w_.backend.run(fused_->load_weights());
  w_.set_step(kFirstStep);
  w_.clear_totals();
}

std::vector<Comparison> KernelCheck::compare_instructions() {
  constexpr int kSize = 16;
  Backend& backend = w_.backend;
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
  const int models = net_.models();
  std::vector<Comparison> found;
  rewind();
  w_.backend.run_all(fused_->training_step());
  const std::vector<Averages> fused_terms = net_.collect(1).get();
  const std::vector<Tensors> fused_states = states();
  rewind();
  follow_fused_step(found);
  compare_terms("a step", fused_terms, net_.collect(1).get(), found);
  const std::vector<Tensors> plain_states = states();
  for (int model = 0; model < models; ++model)
    compare_changes(first_states_[model], fused_states[model], plain_states[model], found);
  compare_validation(found);
  return found;
}

/// Runs the plain step, but carries on from each result that the fused kernels stored. Otherwise a
/// few ReLUs would change side, and right gradients would differ by several percent.
void KernelCheck::follow_fused_step(std::vector<Comparison>& found) {
  Backend& backend = w_.backend;
  for (int number = 0; const Op& op : training_step(net_)) {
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
  Backend& backend = w_.backend;
  rewind();
  backend.run(fused_->validation());
  const std::vector<Averages> fused_terms = net_.collect(1).get();
  const Validation plain = net_.validation();
  w_.set_step(0);
  for (int batch = 0; batch < plain.batches; ++batch) backend.run_all(plain.batch);
  backend.run_all(plain.rest);
  compare_terms("a validation", fused_terms, net_.collect(1).get(), found);
}

std::vector<Tensors> KernelCheck::replay(int steps) {
  rewind();
  Program program;
  for (int step = 0; step < steps; ++step) program += fused_->training_step();
  const auto graph = w_.backend.record(program);
  graph->replay();
  return states();
}

Comparison KernelCheck::compare_replay(int steps) {
  Backend& backend = w_.backend;
  rewind();
  for (int step = 0; step < steps; ++step) {
    for (const Op& op : fused_->training_step()) {
      backend.run(op);
      backend.wait();
    }
    backend.run(fused_->load_weights());
  }
  const std::vector<Tensors> expected = states();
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

void require_sound_kernels(const Network& net, const FusedAutoencoder& fused) {
  const ProfileRange range(net.w.backend, "kernel check");
  FusionOptions fusion = fused.options();
  // Half moments never reach the state that is compared.
  if (fusion.storage == AdamStorage::kHalfMoments) fusion.storage = AdamStorage::kPlain;
  // In a smaller batch, batch norm's gradient is all cancellation. A larger one adds only time.
  KernelCheck kernel_check(net.w.backend, net.layout, std::clamp(net.batch_size(), 8, 1000),
                           std::min(net.models(), 2), fusion);
  const auto require = [](const std::vector<Comparison>& all) {
    const auto fault = std::ranges::find_if_not(all, &Comparison::holds);
    if (fault != all.end()) throw failed_kernel_check(fault->what, fault->error, fault->limit);
  };
  require(kernel_check.compare_instructions());
  require(kernel_check.compare_kernels());
  require({kernel_check.compare_replay(16)});
}

std::future<std::vector<std::string>> compare_losses(const Network& net,
                                                     const FusedAutoencoder& fused,
                                                     const Matrix& spare) {
  const int rows = net.batch_size();
  const auto loss_by = [&](const Program& program) {
    net.w.set_step(0);
    net.w.backend.run_all(program);
    return net.collect(rows);
  };
  net.w.backend.run(copy(spare, net.w.weights.state));
  auto got = loss_by(fused.training_loss());
  auto expected = loss_by(training_loss(net));
  net.w.backend.run(copy(net.w.weights.state, spare));

  // Rounding averages out less in a small batch, and is all that is left of a loss near zero.
  const double limit = 1e-3 * std::max(1.0, 256.0 / rows);
  constexpr double kNegligibleForPixel = 1e-6;
  auto judge = [limit, &net, got = std::move(got), expected = std::move(expected)]() mutable {
    const std::vector<Averages> plain = expected.get();
    std::vector<std::string> faults;
    for (int model = 0; const Averages& terms : got.get()) {
      const double a = terms.at("loss");
      const double b = plain[model].at("loss");
      const double negligible =
          kNegligibleForPixel * net.layout.pixels * net.members[model++].error_weight;
      const bool close = std::abs(a - b) <= limit * b + negligible && std::isfinite(b);
      faults.push_back(
          close ? "" : fmt::format("a batch's loss was {:.6g} in FP16 but {:.6g} in FP32", a, b));
    }
    return faults;
  };
  return std::async(std::launch::deferred, std::move(judge));
}

}  // namespace evs::evsnet
