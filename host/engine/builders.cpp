#include "host/engine/builders.h"

#include "evs/error.h"

namespace evs {
namespace {

void require_fit(bool fits) {
  if (!fits) throw InputError("the model's tensors have shapes that do not fit together");
}

/// A rule reads three operands, and the first stands in for any that it has no use for.
Map map(const Matrix& out, Rule rule, const std::vector<Matrix>& operands, const Coefficient& p = 0,
        const Coefficient& q = 0, const Coefficient& r = 0) {
  const auto operand = [&](size_t index) {
    const Matrix& m = operands[index < operands.size() ? index : 0];
    require_fit(m.cols == out.cols && (m.rows == out.rows || m.rows == 1));
    return m.rows == 1 ? m.repeated(out.rows) : m;
  };
  return {out,        rule,          operand(0),    operand(1),
          operand(2), p.on_device(), q.on_device(), r.on_device()};
}

}  // namespace

Matmul product(const Matrix& c, const Factor& a, const Factor& b, const Scaling& scaling) {
  const auto rows = [](const Factor& f) { return f.transposed ? f.matrix.cols : f.matrix.rows; };
  const auto cols = [](const Factor& f) { return f.transposed ? f.matrix.rows : f.matrix.cols; };
  require_fit(rows(a) == c.rows && cols(a) == rows(b) && cols(b) == c.cols);
  const auto& [scale, keep] = scaling;
  CoefficientTable* table = (scale + keep).table();
  const bool in_two_steps = table != nullptr && !table->arena.backend().reads_host_memory();
  return {.c = c,
          .a = a.matrix,
          .b = b.matrix,
          .transpose_a = a.transposed,
          .transpose_b = b.transposed,
          .accumulate = keep.table() != nullptr || keep.of(0) != 0,
          .scale = scale.on_device(),
          .keep = keep.on_device(),
          .sparse_a = a.sparse,
          .unscaled = in_two_steps ? table->arena.matrix(c.rows, c.cols) : Matrix{}};
}

Map fill(const Matrix& out, const Coefficient& value) {
  return map(out, Rule::kFill, {out}, value);
}

Map mix(const Matrix& out, const Coefficient& p, const Matrix& a, const Coefficient& q,
        const Matrix& b, const Coefficient& offset) {
  return map(out, Rule::kLinear, {a, b}, p, q, offset);
}

Map multiply(const Matrix& out, const Matrix& a, const Matrix& b, const Coefficient& scale) {
  return map(out, Rule::kProduct, {a, b}, scale);
}

Map multiply_add(const Matrix& out, const Matrix& a, const Matrix& b, const Matrix& c,
                 const Coefficient& scale) {
  return map(out, Rule::kProduct, {a, b, c}, scale, 1);
}

Map divide(const Matrix& out, const Matrix& a, const Matrix& b) {
  return map(out, Rule::kQuotient, {a, b});
}

Map divide_by_root(const Matrix& out, const Matrix& a, const Matrix& b, const Coefficient& floor) {
  return map(out, Rule::kOverRoot, {a, b, b}, floor);
}

Map square_root(const Matrix& out, const Matrix& x) { return divide_by_root(out, x, x, 0); }

Map multiply_by_power(const Matrix& out, const Matrix& a, const Matrix& b,
                      const Coefficient& exponent, const Coefficient& scale) {
  return map(out, Rule::kPowerGain, {a, b}, exponent, scale);
}

Map clamp(const Matrix& out, const Matrix& x, const Bounds& bounds) {
  return map(out, Rule::kClamp, {x}, bounds.low, bounds.high);
}

Map add_and_clamp(const Matrix& out, const Matrix& x, const Coefficient& scale,
                  const Matrix& change, const Bounds& bounds) {
  return map(out, Rule::kClamp, {x, change}, bounds.low, bounds.high, scale);
}

Map is_above(const Matrix& out, const Matrix& x, const Coefficient& limit) {
  return map(out, Rule::kAbove, {x}, limit);
}

Map is_nonzero(const Matrix& out, const Matrix& x) { return map(out, Rule::kNonzero, {x}); }

Map magnitude(const Matrix& out, const Matrix& x) { return map(out, Rule::kMagnitude, {x}); }

Map sigmoid(const Matrix& out, const Sum& in, const Coefficient& gain) {
  return map(out, Rule::kSigmoid, {in.x, in.bias}, gain, 1);
}

Map hyperbolic_tangent(const Matrix& out, const Matrix& x) {
  return map(out, Rule::kSigmoid, {x, x}, 1, 2, -1);
}

Map softplus(const Matrix& out, const Sum& in, const Coefficient& sharpness) {
  return map(out, Rule::kSoftplus, {in.x, in.bias}, sharpness);
}

Map rectify(const Matrix& out, const Sum& in, const Coefficient& threshold,
            const Coefficient& highest) {
  return map(out, Rule::kRectify, {in.x, in.bias}, threshold, highest);
}

Map cauchy_cost(const Matrix& out, const Matrix& x, const Matrix& spread,
                const Coefficient& weight) {
  return map(out, Rule::kLogPenalty, {x, spread}, weight);
}

Map cauchy_shrink(const Matrix& out, const Matrix& x, const Matrix& previous, const Matrix& spread,
                  const Coefficient& step, const Coefficient& variance) {
  return map(out, Rule::kCauchyShrink, {x, previous, spread}, step, variance);
}

}  // namespace evs
