#pragma once

// The words that programs are written in. Each gives one operation, whose result comes first and
// may be one of the operands, except in a product. An operand of one row serves for every row.
// They throw InputError for shapes that do not fit, as those of damaged weights may not.

#include <cmath>

#include "host/engine/coefficient.h"

namespace evs {

/// A factor of a product.
struct Factor {
  Factor(const Matrix& m) : matrix(m) {}  // NOLINT(google-explicit-constructor)

  Matrix matrix;
  bool transposed = false;
  bool sparse = false;
};

inline Factor transposed(Factor factor) {
  factor.transposed = true;
  return factor;
}

/// Mostly zeros, which the CPU can then skip.
inline Factor sparse(Factor factor) {
  factor.sparse = true;
  return factor;
}

/// The matrix with its padding, as one row.
inline Matrix flattened(const Matrix& m) {
  return {m.data, m.models, 1, m.rows * m.pitch, m.rows * m.pitch, m.stride};
}

struct Scaling {
  Coefficient scale = 1;
  Coefficient keep = 0;
};

/// c = scale a b + keep c. On a GPU, a scale or keep that is no plain number costs a second launch.
Matmul product(const Matrix& c, const Factor& a, const Factor& b, const Scaling& scaling = {});
inline Matmul add_product(const Matrix& c, const Factor& a, const Factor& b,
                          const Coefficient& scale = 1) {
  return product(c, a, b, {.scale = scale, .keep = 1});
}

Map fill(const Matrix& out, const Coefficient& value);
/// p a + q b + offset
Map mix(const Matrix& out, const Coefficient& p, const Matrix& a, const Coefficient& q,
        const Matrix& b, const Coefficient& offset = 0);
/// scale a + offset
inline Map affine(const Matrix& out, const Matrix& a, const Coefficient& scale,
                  const Coefficient& offset = 0) {
  return mix(out, scale, a, 0, a, offset);
}
inline Map copy(const Matrix& out, const Matrix& a) { return affine(out, a, 1); }
inline Map add(const Matrix& out, const Matrix& a, const Matrix& b) { return mix(out, 1, a, 1, b); }
inline Map subtract(const Matrix& out, const Matrix& a, const Matrix& b) {
  return mix(out, 1, a, -1, b);
}

/// scale a b, element by element, as all that follow are.
Map multiply(const Matrix& out, const Matrix& a, const Matrix& b, const Coefficient& scale = 1);
/// scale a b + c
Map multiply_add(const Matrix& out, const Matrix& a, const Matrix& b, const Matrix& c,
                 const Coefficient& scale = 1);
Map divide(const Matrix& out, const Matrix& a, const Matrix& b);
/// a / √(floor + b) where b is positive, and else a.
Map divide_by_root(const Matrix& out, const Matrix& a, const Matrix& b, const Coefficient& floor);
/// Of an x that is not negative.
Map square_root(const Matrix& out, const Matrix& x);
/// a (scale |b|)^exponent
Map multiply_by_power(const Matrix& out, const Matrix& a, const Matrix& b,
                      const Coefficient& exponent, const Coefficient& scale = 1);

struct Bounds {
  Coefficient low = -INFINITY;
  Coefficient high = INFINITY;
};

Map clamp(const Matrix& out, const Matrix& x, const Bounds& bounds);
/// Clamps x + scale change.
Map add_and_clamp(const Matrix& out, const Matrix& x, const Coefficient& scale,
                  const Matrix& change, const Bounds& bounds);
/// These two give 1 or 0.
Map is_above(const Matrix& out, const Matrix& x, const Coefficient& limit);
Map is_nonzero(const Matrix& out, const Matrix& x);
Map magnitude(const Matrix& out, const Matrix& x);

/// The input of a nonlinearity, which adds the two on its way.
struct Sum {
  Matrix x;
  Matrix bias;
};

Map sigmoid(const Matrix& out, const Sum& in, const Coefficient& gain = 1);
Map hyperbolic_tangent(const Matrix& out, const Matrix& x);
/// ln(1 + exp(sharpness in)) / sharpness
Map softplus(const Matrix& out, const Sum& in, const Coefficient& sharpness = 1);
/// in - threshold, kept between 0 and `highest`.
Map rectify(const Matrix& out, const Sum& in, const Coefficient& threshold = 0,
            const Coefficient& highest = INFINITY);

/// The Cauchy cost ln(1 + weight x² / spread).
Map cauchy_cost(const Matrix& out, const Matrix& x, const Matrix& spread,
                const Coefficient& weight);
/// An implicit step down that cost: x / (1 + step / (variance spread + previous²)).
Map cauchy_shrink(const Matrix& out, const Matrix& x, const Matrix& previous, const Matrix& spread,
                  const Coefficient& step, const Coefficient& variance);

}  // namespace evs
