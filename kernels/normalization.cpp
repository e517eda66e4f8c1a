#include "kernels/normalization.h"

namespace evs {
namespace {

/// scale a b, element by element.
Map multiplied(const Matrix& out, const Matrix& a, const Matrix& b, float scale = 1) {
  return {out, Rule::kProduct, a, b, a, {scale}};
}

/// Divides the values at the places where the drive is positive.
Map divided_by_pool(const Matrix& out, const Matrix& values, const DivisiveNormalization& n) {
  return {
      out, Rule::kOverRoot, values, n.pool.row_range(0, out.rows), n.drive.row_range(0, out.rows),
      {1}};
}

}  // namespace

Program with_normalization(const StageForward& stage, const DivisiveNormalization& n) {
  const auto batch = [&](const Matrix& m) { return m.row_range(0, stage.output.rows); };
  const Matrix drive = batch(n.drive);
  const Matrix positive = batch(n.positive);
  StageForward batch_norm = stage;
  batch_norm.output = drive;
  batch_norm.cost = n.unused_cost;
  batch_norm.settings = n.passing;
  batch_norm.noise = {};
  return {batch_norm,
          multiplied(n.weights, n.roots, n.roots),
          Map{positive, Rule::kClamp, drive, drive, drive, {0}, {INFINITY}},
          multiplied(batch(n.squares), positive, positive),
          Matmul{.c = batch(n.pool), .a = batch(n.squares), .b = n.weights, .transpose_b = true},
          divided_by_pool(batch(n.divided), drive, n),
          StageForward{.output = stage.output,
                       .sum = batch(n.divided),
                       .inverse_deviation = n.unused.row_range(0, 1),
                       .cost = stage.cost,
                       .running_mean = n.zeros,
                       .running_variance = n.unit_variance,
                       .gain = n.ones,
                       .shift = n.offset,
                       .settings = stage.settings,
                       .noise = stage.noise}};
}

Program with_normalization(const StageBackward& stage, const DivisiveNormalization& n,
                           const Matrix& d_roots) {
  const Matrix& d_divided = n.d_drive;
  const Matrix& d_squares = stage.d_sum;  // which has no other use yet
  Program program{StageBackward{.d_sum = d_divided,
                                .d_gain = n.unused.row_range(1, 1),
                                .d_shift = n.unused.row_range(2, 1),
                                .d_output = stage.d_output,
                                .output = stage.output,
                                .normalized = n.divided,
                                .inverse_deviation = n.ones,
                                .gain = n.ones,
                                .settings = stage.settings,
                                .training = false},
                  Map{n.d_pool, Rule::kOverRootSlope, n.positive, n.pool, d_divided, {1}},
                  Matmul{.c = d_squares, .a = n.d_pool, .b = n.weights},
                  divided_by_pool(n.d_drive, d_divided, n),
                  Map{n.d_drive, Rule::kProduct, n.positive, d_squares, n.d_drive, {2}, {1}}};
  if (n.learned) {
    program += {Matmul{.c = d_roots, .a = n.d_pool, .b = n.squares, .transpose_a = true},
                multiplied(d_roots, d_roots, n.roots, 2)};
  }
  StageBackward batch_norm = stage;
  batch_norm.d_output = n.d_drive;
  batch_norm.output = n.drive;
  batch_norm.settings = n.passing;
  return program += {batch_norm};
}

}  // namespace evs
