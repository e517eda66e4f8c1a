// A product whose left factor is mostly zeros: each row of the result is a short weighted sum of
// rows of the right factor.

#include <array>
#include <cstring>

#include "kernels/cpu/sparse_matmul.h"

namespace evs::cpu {
namespace {

constexpr int kLanes = 8;
using Vector [[gnu::vector_size(kLanes * sizeof(float))]] = float;

struct Term {
  const float* row;
  float weight;
};

/// The sums for `kVectors` vectors of columns stay in registers throughout.
template <int kVectors>
EVS_HD void combine(float* out, const Term* terms, int count, int col) {
  Vector sums[kVectors] = {};  // NOLINT(modernize-avoid-c-arrays): std::array drops the attribute
  for (int i = 0; i < count; ++i) {
#pragma GCC unroll 12
    for (int v = 0; v < kVectors; ++v) {
      Vector values;
      std::memcpy(&values, terms[i].row + col + v * kLanes, sizeof(values));
      sums[v] += terms[i].weight * values;
    }
  }
#pragma GCC unroll 12
  for (int v = 0; v < kVectors; ++v) std::memcpy(out + col + v * kLanes, &sums[v], sizeof(Vector));
}

EVS_VECTORIZED void multiply_row(const Matmul& op, int model, int row, Term* terms, float* sums) {
  const float* a = op.a.row(model, row);
  const float* b = op.b.row(model);
  const int depth = op.a.cols;
  const int pitch = op.b.pitch;
  int count = 0;
  for (int k = 0; k < depth; ++k, b += pitch) {
    terms[count] = {b, a[k]};
    count += a[k] != 0 ? 1 : 0;
  }
  const int cols = op.c.cols;
  int col = 0;
  for (; col + 8 * kLanes <= cols; col += 8 * kLanes) combine<8>(sums, terms, count, col);
  for (; col + 4 * kLanes <= cols; col += 4 * kLanes) combine<4>(sums, terms, count, col);
  for (; col + kLanes <= cols; col += kLanes) combine<1>(sums, terms, count, col);
  for (; col < cols; ++col) {
    float sum = 0;
    for (int i = 0; i < count; ++i) sum += terms[i].weight * terms[i].row[col];
    sums[col] = sum;
  }
  float* c = op.c.row(model, row);
  const float scale = op.scale.of(model);
  const float keep = op.keep.of(model);
  if (!op.accumulate) std::fill_n(c, cols, 0.0F);
#pragma omp simd
  for (int i = 0; i < cols; ++i) c[i] = keep * c[i] + scale * sums[i];
}

}  // namespace

bool is_sparse_enough(const Matmul& op, const Rows& rows) {
  if (!op.sparse_a || op.transpose_a || op.transpose_b) return false;
  const int sampled = std::min(4, rows.end - rows.first);
  int64_t nonzero = 0;
  for (int row = rows.first; row < rows.first + sampled; ++row) {
    const float* a = op.a.row(rows.model, row);
    nonzero += std::count_if(a, a + op.a.cols, [](float value) { return value != 0; });
  }
  return 3 * nonzero < int64_t{sampled} * op.a.cols;
}

void multiply_sparse_rows(const Matmul& op, const Rows& rows) {
  thread_local std::vector<Term> terms;
  thread_local std::vector<float> sums;
  terms.resize(op.a.cols);
  sums.resize(op.c.cols);
  for (int row = rows.first; row < rows.end; ++row) {
    multiply_row(op, rows.model, row, terms.data(), sums.data());
  }
}

}  // namespace evs::cpu
