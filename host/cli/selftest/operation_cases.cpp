#include <fmt/format.h>

#include <array>

#include "host/cli/selftest/trial.h"

namespace evs::selftest {
namespace {

namespace ref = reference;

// No two sizes are equal, which would hide a transposition. Between them they cover one element,
// partial quads, more rows than a block has lanes, and a cohort large enough for wide strips.
constexpr std::array<Size, 5> kSizes{
    {{1, 2, 1}, {2, 7, 5}, {1, 130, 100}, {3, 261, 19}, {43, 35, 67}}};

constexpr std::array<std::pair<Precision, double>, 3> kTolerances{
    {{Precision::kFp32, 1e-5}, {Precision::kTf32, 4e-3}, {Precision::kBf16, 3e-2}}};

// Past 32 bits, so that both words of each reach the generator.
constexpr int64_t kStep = (int64_t{1} << 32) + 6;
uint64_t seed_of(int model) { return (uint64_t{5} << 32U) + 17 * static_cast<uint64_t>(model); }

StageSettings settings_of(int model) {
  const auto m = static_cast<float>(model % 5);
  return {static_cast<Activation>(model % 3),
          model % 4 != 2,
          0.5F + 0.25F * m,
          0.05F * m,
          2 + m,
          1.5F + m};
}

float level_of(int model) { return 0.25F * static_cast<float>(model % 4 + 1); }

template <class Function>
auto* per_model(Trial& t, int models, const Function& of) {
  std::vector<decltype(of(0))> values(models);
  for (int model = 0; model < models; ++model) values[model] = of(model);
  return t.arena().copy_of(values);
}

Noise noise_for(Trial& t, int models, Site site) {
  return {per_model(t, models, seed_of), t.arena().copy_of(std::vector{kStep}), site};
}

Size vector_of(Size s) { return {s.models, 1, s.cols}; }

/// At every precision that the back end offers.
void matmul(Trial& t, Size s, bool transpose_a, bool transpose_b, bool accumulate) {
  const int depth = s.cols + 3;
  const Buffer a =
      t.input(transpose_a ? Size{s.models, depth, s.rows} : Size{s.models, s.rows, depth});
  const Buffer b =
      t.input(transpose_b ? Size{s.models, s.cols, depth} : Size{s.models, depth, s.cols});
  for (const auto& [precision, tolerance] : kTolerances) {
    if (!t.backend().offers(precision)) continue;
    const Buffer c = accumulate ? t.input(s) : t.output(s);
    t.backend().run(Matmul{c, a, b, transpose_a, transpose_b, accumulate, precision});
    for (int m = 0; m < s.models; ++m) {
      Mat product = (transpose_a ? Mat(a[m].transpose()) : a[m]) *
                    (transpose_b ? Mat(b[m].transpose()) : b[m]);
      if (accumulate) product += c[m];
      t.expect("product", c, m, product, tolerance);
    }
  }
}

void shuffle(Trial& t, int models, int count) {
  constexpr int kEpoch = 3;
  auto* order = t.arena().array<int32_t>(static_cast<size_t>(models) * count);
  t.backend().run(Shuffle{order, per_model(t, models, seed_of), models, count, kEpoch});
  const auto as_mat = [](const std::vector<int>& v) -> Mat {
    return Eigen::Map<const Eigen::MatrixXi>(v.data(), 1, std::ssize(v)).cast<double>();
  };
  for (int m = 0; m < models; ++m) {
    t.expect("order", as_mat(t.arena().read(order + int64_t{m} * count, count)),
             as_mat(ref::epoch_order(seed_of(m), kEpoch, count)), 0);
  }
}

/// In stored order it is the short last batch of a validation.
void gather_batch(Trial& t, Size s, bool shuffled) {
  constexpr int kBatches = 3;
  const int batch_size = s.rows + (shuffled ? 0 : 2);
  const int count = kBatches * batch_size + 1;
  const Buffer patches = t.input({1, count, s.cols});
  std::vector<int> order;
  for (int m = 0; m < s.models; ++m)
    std::ranges::copy(ref::epoch_order(m, 0, count), std::back_inserter(order));
  const GatherBatch op{t.output(s),
                       t.output(s),
                       patches,
                       shuffled ? t.arena().copy_of(order) : nullptr,
                       batch_size,
                       kBatches,
                       per_model(t, s.models, level_of),
                       noise_for(t, s.models, Site::kInput)};
  t.backend().run(op);
  for (int m = 0; m < s.models; ++m) {
    Mat clean(s.rows, s.cols);
    for (int row = 0; row < s.rows; ++row) {
      const int position = static_cast<int>(kStep % kBatches) * batch_size + row;
      clean.row(row) = patches[0].row(shuffled ? order[m * count + position] : position);
    }
    t.expect("clean", op.clean, m, clean, 0);
    t.expect("noisy", op.noisy, m,
             clean + level_of(m) * ref::normals({seed_of(m), kStep, Site::kInput}, s.rows, s.cols));
  }
}

void bias_relu(Trial& t, Size s) {
  const Buffer values = t.input(s);
  const Buffer bias = t.input(vector_of(s));
  t.backend().run(BiasRelu{values, bias});
  for (int m = 0; m < s.models; ++m)
    t.expect("values", values, m, (values[m] + ref::repeat(bias[m], s.rows)).cwiseMax(0));
}

void relu_backward(Trial& t, Size s) {
  const Buffer values = t.input(s);
  const Buffer d_values = t.input(s);
  const Buffer d_bias = t.output(vector_of(s));
  t.backend().run(ReluBackward{d_values, d_bias, values});
  for (int m = 0; m < s.models; ++m) {
    const Mat masked = ref::relu_backward(d_values[m], values[m]);
    t.expect("d_values", d_values, m, masked, 0);
    t.expect("d_bias", d_bias, m, ref::sum_over_rows(masked));
  }
}

void stage_forward(Trial& t, Size s, StageProduct product, bool training, bool noisy) {
  const int depth = s.cols + 3;
  const Buffer sum = t.input(s, 2, 4);  // off centre, as after a ReLU
  const Buffer hidden = t.input({s.models, s.rows, depth});
  const Buffer residual = t.input({s.models, s.cols, depth}, -0.3, 0.3);
  const Buffer mean = t.input(vector_of(s), 2, 4);
  const Buffer variance = t.input(vector_of(s), 0.5, 2);
  const Buffer gain = t.input(vector_of(s), 0.5, 2);
  const Buffer shift = t.input(vector_of(s));
  const StageForward op{t.output(s),
                        sum,
                        t.output(vector_of(s)),
                        t.totals(s.models, s.cols),
                        mean,
                        variance,
                        hidden,
                        residual,
                        gain,
                        shift,
                        per_model(t, s.models, settings_of),
                        noisy ? noise_for(t, s.models, Site::kV1) : Noise{},
                        training,
                        product};
  t.backend().run(op);
  for (int m = 0; m < s.models; ++m) {
    const Mat total = sum[m] + hidden[m] * residual[m].transpose();
    const ref::Statistics running{mean[m], variance[m]};
    const ref::Statistics used = training ? ref::batch_statistics(total) : running;
    const ref::Statistics after = training ? ref::updated_running(running, used, s.rows) : running;
    const Mat noise =
        ref::normals({seed_of(m), kStep, Site::kV1}, s.rows, s.cols) * (noisy ? 1 : 0);
    const ref::StageOutput expected =
        ref::stage_forward(total, used, gain[m], shift[m], noise, settings_of(m));
    t.expect("normalized", sum, m, expected.normalized);
    t.expect("inverse deviation", op.inverse_deviation, m, expected.inverse_deviation);
    t.expect("output", op.output, m, expected.output, 2e-5);
    t.expect_added("cost", op.cost, m, expected.cost);
    t.expect("running mean", mean, m, after.mean);
    t.expect("running variance", variance, m, after.variance);
  }
}

void stage_backward(Trial& t, Size s) {
  const Buffer d_output = t.input(s);
  const Buffer output = t.input(s, -0.5, 1);
  const Buffer normalized = t.input(s, -2, 2);
  const Buffer inverse = t.input(vector_of(s), 0.5, 2);
  const Buffer gain = t.input(vector_of(s), 0.5, 2);
  const StageBackward op{t.output(s),
                         t.output(vector_of(s)),
                         t.output(vector_of(s)),
                         d_output,
                         output,
                         normalized,
                         inverse,
                         gain,
                         per_model(t, s.models, settings_of)};
  t.backend().run(op);
  for (int m = 0; m < s.models; ++m) {
    const auto expected = ref::stage_backward(
        d_output[m], {inverse[m], normalized[m], output[m], {}}, gain[m], settings_of(m));
    t.expect("d_sum", op.d_sum, m, expected.d_sum);
    t.expect("d_gain", op.d_gain, m, expected.d_gain);
    t.expect("d_shift", op.d_shift, m, expected.d_shift);
  }
}

void expect_next_step(Trial& t, const int64_t* step) {
  t.expect("step", static_cast<double>(t.arena().read(step, 1)[0]), kStep + 1, 0);
}

void squared_error(Trial& t, Size s) {
  const Buffer estimate = t.input(s);
  const Buffer bias = t.input(vector_of(s));
  const Buffer target = t.input(s);
  const SquaredError op{estimate,
                        t.output(vector_of(s)),
                        t.totals(s.models, s.cols),
                        t.arena().copy_of(std::vector{kStep}),
                        bias,
                        target,
                        per_model(t, s.models, level_of)};
  t.backend().run(op);
  expect_next_step(t, op.step);
  for (int m = 0; m < s.models; ++m) {
    const Mat error = estimate[m] + ref::repeat(bias[m], s.rows) - target[m];
    const Mat gradient = error * 2 * level_of(m) / s.rows;
    t.expect("gradient", estimate, m, gradient);
    t.expect("d_bias", op.d_bias, m, ref::sum_over_rows(gradient));
    t.expect_added("error", op.error, m, ref::sum_over_rows(error.cwiseAbs2()));
  }
}

void next_step(Trial& t) {
  const NextStep op{t.arena().copy_of(std::vector{kStep})};
  t.backend().run(op);
  expect_next_step(t, op.step);
}

void adam(Trial& t, int models, int count, int penalized, int64_t step) {
  const auto settings = [](int m) {
    return AdamSettings{0.1F * level_of(m), level_of(m + 1), level_of(m + 2), m == 1 ? 1 : 2.0F,
                        m == 1 ? 1 : 0.25F};
  };
  const int decoder_from = round_up(penalized / 2, kQuad);
  const Size s{models, 1, count};
  const Buffer parameters = t.input(s);
  const Buffer first = t.input(s);
  const Buffer second = t.input(s, 0, 0.01);
  const Buffer gradients = t.input(s);
  const Adam op{parameters,
                first,
                second,
                t.totals(models, ceil_div(count, Adam::kChunk)),
                gradients,
                penalized,
                per_model(t, models, settings),
                t.arena().copy_of(std::vector{step}),
                decoder_from};
  t.backend().run(op);
  for (int m = 0; m < models; ++m) {
    const auto [rate, l2, l1, encoder_share, decoder_share] = settings(m);
    Mat weights = Mat::Zero(1, int64_t{op.penalty.cols} * Adam::kChunk);
    weights.leftCols(penalized) = parameters[m].leftCols(penalized);
    Mat penalties(1, op.penalty.cols);
    for (int64_t c = 0; c < penalties.size(); ++c)
      penalties(c) = ref::penalty(weights.middleCols(c * Adam::kChunk, Adam::kChunk), l2, l1);
    ref::AdamState expected{parameters[m], first[m], second[m]};
    ref::adam(expected, gradients[m] + ref::penalty_gradient(weights.leftCols(count), l2, l1), rate,
              step);
    Mat moves = expected.parameters - parameters[m];
    moves.leftCols(decoder_from) *= encoder_share;
    moves.middleCols(decoder_from, penalized - decoder_from) *= decoder_share;
    t.expect("parameters", parameters, m, parameters[m] + moves);
    t.expect("first moment", first, m, expected.first_moment);
    t.expect("second moment", second, m, expected.second_moment);
    t.expect_added("penalty", op.penalty, m, penalties);
  }
}

void orientedness(Trial& t, int units, int size) {
  const Buffer fields = t.input({1, units, size * size});
  const Buffer amplitudes = t.output({1, units, size * size});
  const Spectra op{amplitudes, t.arena().array<double>(units), fields, size};
  t.backend().run(op);
  const std::vector<double> got = t.arena().read(op.orientedness, units);
  Mat expected(units, size * size);
  for (int unit = 0; unit < units; ++unit) {
    const Mat spectrum = ref::amplitude_spectrum(fields[0].row(unit).reshaped(size, size));
    expected.row(unit) = spectrum.reshaped();
    t.expect("orientedness", got[unit], ref::orientedness(spectrum), 1e-9);
  }
  t.expect("amplitudes", amplitudes, 0, expected);
}

}  // namespace

std::vector<Case> operation_cases() {
  std::vector<Case> all;
  const auto add = [&](std::string name, auto test, auto... arguments) {
    all.push_back({std::move(name), [=](Trial& t) { test(t, arguments...); }});
  };
  for (const Size s : kSizes) {
    const auto sized = [&](const char* name, auto test, auto... arguments) {
      add(fmt::format("{}_{}x{}x{}", name, s.models, s.rows, s.cols), test, s, arguments...);
    };
    sized("matmul_forward", matmul, false, true, false);
    sized("matmul_input_gradient", matmul, false, false, false);
    sized("matmul_weight_gradient", matmul, true, false, false);
    sized("matmul_accumulating", matmul, true, false, true);
    sized("gather_batch_shuffled", gather_batch, true);
    sized("gather_batch_in_order", gather_batch, false);
    sized("bias_relu", bias_relu);
    sized("relu_backward", relu_backward);
    sized("stage_forward_fused", stage_forward, StageProduct::kFused, true, true);
    sized("stage_forward_library", stage_forward, StageProduct::kLibrary, true, true);
    sized("stage_forward_validating", stage_forward, StageProduct::kLibrary, false, true);
    sized("stage_forward_encoding", stage_forward, StageProduct::kAuto, false, false);
    sized("stage_backward", stage_backward);
    sized("squared_error", squared_error);
  }
  add("shuffle_1x1", shuffle, 1, 1);
  add("shuffle_3x1031", shuffle, 3, 1031);
  add("shuffle_with_equal_keys", shuffle, 1, 250'001);  // about seven pairs of keys collide
  add("next_step", next_step);
  add("adam_first_step", adam, 1, 7, 4, 1);
  add("adam_several_chunks", adam, 3, 5003, 2052, 9);
  add("adam_late_step", adam, 2, 2049, 2048, kStep);
  add("orientedness_3x16", orientedness, 3, 16);
  add("orientedness_261x5", orientedness, 261, 5);
  add("orientedness_2x18", orientedness, 2, 18);
  return all;
}

}  // namespace evs::selftest
