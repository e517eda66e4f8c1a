// The operations that the classic models add.

#include <fmt/format.h>

#include <Eigen/LU>

#include "host/cli/selftest/trial.h"

namespace evs::selftest {
namespace {

/// first, 2 first, 3 first, ...
Scalar rising(Trial& t, int models, float first) {
  std::vector<float> values(models);
  for (int m = 0; m < models; ++m) values[m] = first * static_cast<float>(m + 1);
  return {.per_model = t.arena().copy_of(values)};
}

double expected_of(Rule rule, int model, double a, double b, double c) {
  const double p = 0.375;
  const double q = 0.75 * (model + 1);
  const double r = -0.5 * (model + 1);
  const double sum = a + b;
  switch (rule) {
    case Rule::kLinear:
      return p * a + q * b + r;
    case Rule::kProduct:
      return p * a * b + q * c;
    case Rule::kQuotient:
      return a / (b + p);
    case Rule::kClamp:
      return std::clamp(a + r * b, p, q);
    case Rule::kSigmoid:
      return q * (1 + std::tanh(p * sum / 2)) / 2 + r;
    case Rule::kSoftplus:
      return std::log(1 + std::exp(p * sum)) / p;
    case Rule::kAbove:
      return a > p ? 1 : 0;
    case Rule::kNonzero:
      return a == 0 ? 0 : 1;
    case Rule::kMagnitude:
      return std::abs(a);
    case Rule::kSoftThreshold:
      return std::copysign(std::max(std::abs(sum) - p, 0.0), sum);
    case Rule::kHardThreshold:
      return std::abs(sum) > p ? sum : 0;
    case Rule::kRectify:
      return std::clamp(sum - p, 0.0, q);
    case Rule::kCauchyShrink:
      return a / (1 + p / (q * c + b * b));
    case Rule::kLogPenalty:
      return std::log(1 + p * a * a / b);
    case Rule::kPowerGain:
      return a * std::pow(q * std::abs(b), p);
    case Rule::kFill:
      return p;
    case Rule::kOverRoot:
      return c > 0 ? a * std::pow(b + p, -0.5) : a;
    case Rule::kOverRootSlope:
      return -0.5 * c * a * std::pow(b + p, -1.5);
    case Rule::kCount:
      break;
  }
  return NAN;
}

/// Every rule, with one factor repeated down the rows.
void map(Trial& t, Size s) {
  const Buffer a = t.input(s, -3, 2, /*zeros=*/0.2);
  const Buffer b = t.input({s.models, 1, s.cols}, 0.1, 1);
  const Buffer positive = t.input(s, 0.1, 1);
  for (int index = 0; index < kRules; ++index) {
    const auto rule = static_cast<Rule>(index);
    const Buffer out = t.output(s);
    const Buffer& c = rule == Rule::kOverRoot ? a : positive;
    t.backend().run(Map{out,
                        rule,
                        a,
                        b.repeated(s.rows),
                        c,
                        {0.375F},
                        rising(t, s.models, 0.75F),
                        rising(t, s.models, -0.5F)});
    for (int m = 0; m < s.models; ++m) {
      t.expect(fmt::format("rule {}", index), out, m,
               Mat::NullaryExpr(s.rows, s.cols, [&](auto i, auto j) {
                 return expected_of(rule, m, a[m](i, j), b[m](0, j), c[m](i, j));
               }));
    }
  }
}

void scaled_matmul(Trial& t, Size s, bool accumulate, bool per_model) {
  const Buffer a = t.input({s.models, s.rows, 41}, -1, 1, /*zeros=*/0.85);
  const Buffer b = t.input({s.models, 41, s.cols});
  const Buffer c = accumulate ? t.input(s) : t.output(s);
  t.backend().run(Matmul{.c = c,
                         .a = a,
                         .b = b,
                         .accumulate = accumulate,
                         .scale = per_model ? rising(t, s.models, -0.5F) : Scalar{-0.5F},
                         .keep = per_model ? rising(t, s.models, 0.75F) : Scalar{0.75F},
                         .sparse_a = !per_model || s.models == 2,
                         .unscaled = t.output(s)});
  for (int m = 0; m < s.models; ++m) {
    Mat expected = -0.5 * a[m] * b[m];
    if (accumulate) expected += 0.75 * c[m];
    t.expect("product", c, m, (per_model ? m + 1 : 1) * expected);
  }
}

void add_up(Trial& t, Size s) {
  const Buffer values = t.input(s, 0, 1);
  const Totals totals = t.totals(s.models, s.cols);
  t.backend().run(AddUp{totals, values});
  for (int m = 0; m < s.models; ++m)
    t.expect_added("sums", totals, m, reference::sum_over_rows(values[m]));
}

void normalize_rows(Trial& t, Size s, float offset) {
  const Buffer values = t.input(s, -1, 1, /*zeros=*/0.5);
  t.backend().run(NormalizeRows{values, 3, offset});
  for (int m = 0; m < s.models; ++m) {
    Mat expected = values[m];
    for (auto row : expected.rowwise()) {
      if (row.norm() > 0) row *= 3 / (offset + row.norm());
    }
    t.expect("rows", values, m, expected);
  }
}

/// The values are negative or zero, so that padding would win if it took part, and there are ties.
void pick_winners(Trial& t, Size s) {
  const Buffer values = t.input(s, -2, -1, /*zeros=*/0.01);
  t.backend().run(PickWinners{values});
  for (int m = 0; m < s.models; ++m) {
    Mat expected = Mat::Zero(s.rows, s.cols);
    for (int i = 0; i < s.rows; ++i) {
      const Eigen::RowVectorXd row = values[m].row(i);
      const std::span all(row.data(), row.size());
      expected(i, std::ranges::max_element(all) - all.begin()) = 1;
    }
    t.expect("winners", values, m, expected, 0);
  }
}

void invert_channel(Trial& t, Size s) {
  const int n = s.cols;
  const Buffer root = t.input({s.models, n, n}, -0.3, 0.3);
  const Buffer signal = t.output({s.models, n, n});
  t.backend().run(Matmul{.c = signal, .a = root, .b = root, .transpose_b = true});
  const Buffer gains = t.input(s, 0, 1, /*zeros=*/0.1);
  const Buffer inverses = t.input({s.models, s.rows, n * signal.pitch}, 0, 0);
  const Buffer diagonals = t.output(s);
  const Buffer logs = t.output({s.models, s.rows, 1});
  t.backend().run(
      InvertChannel{inverses, diagonals, logs, signal, gains, rising(t, s.models, 1.5F)});
  for (int m = 0; m < s.models; ++m) {
    Mat flat = Mat::Zero(s.rows, inverses.cols);
    Mat diagonal(s.rows, n);
    Mat log(s.rows, 1);
    for (int i = 0; i < s.rows; ++i) {
      const Mat g = gains[m].row(i).asDiagonal();
      const Mat matrix =
          g * root[m] * root[m].transpose() * g + 1.5 * (m + 1) * Mat::Identity(n, n);
      const Mat inverse = matrix.inverse();
      const Mat scaled = g * inverse * g;
      for (int row = 0; row < n; ++row)
        flat.row(i).segment(row * signal.pitch, n) = scaled.row(row);
      diagonal.row(i) = inverse.diagonal();
      log(i) = std::log(matrix.determinant());
    }
    t.expect("inverses", inverses, m, flat);
    t.expect("diagonals", diagonals, m, diagonal);
    t.expect("log determinants", logs, m, log);
  }
}

}  // namespace

std::vector<Case> classic_cases() {
  std::vector<Case> all;
  const auto add = [&](const char* name, auto test, Size s, auto... arguments) {
    all.push_back({fmt::format("{}_{}x{}x{}", name, s.models, s.rows, s.cols),
                   [=](Trial& t) { test(t, s, arguments...); }});
  };
  for (const Size s : {Size{1, 2, 1}, {2, 7, 5}, {1, 35, 301}, {3, 131, 19}}) {
    add("map", map, s);
    add("matmul_sparse", scaled_matmul, s, false, false);
    add("matmul_sparse_accumulating", scaled_matmul, s, true, false);
    add("matmul_scaled_per_model", scaled_matmul, s, false, true);
    add("matmul_accumulating_per_model", scaled_matmul, s, true, true);
    add("add_up", add_up, s);
    add("normalize_rows", normalize_rows, s, 0.0F);
    add("normalize_rows_divisively", normalize_rows, s, 0.25F);
    add("pick_winners", pick_winners, s);
  }
  add("add_up", add_up, {43, 35, 67});
  for (const Size s : {Size{1, 2, 1}, {2, 3, 5}, {1, 3, 57}, {1, 1, 259}})
    add("invert_channel", invert_channel, s);
  return all;
}

}  // namespace evs::selftest
