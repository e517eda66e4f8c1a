#pragma once

// Kernels work on four adjacent columns at once: one 16-byte access, and one Philox draw.

#include "kernels/cuda/launch.cuh"

namespace evs::cuda {

struct Quad {
  float v[kQuad] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is host-only
  __device__ float& operator[](int i) { return v[i]; }
  __device__ float operator[](int i) const { return v[i]; }
};

/// The quad whose element i is element(i).
template <class Element>
__device__ inline Quad make_quad(const Element& element) {
  return {{element(0), element(1), element(2), element(3)}};
}

__device__ inline Quad& operator+=(Quad& a, const Quad& b) {
  a = make_quad([&](int i) { return a[i] + b[i]; });
  return a;
}

__device__ inline Quad load(const float* address) {
  const float4 q = *reinterpret_cast<const float4*>(address);
  return {{q.x, q.y, q.z, q.w}};
}

__device__ inline void store(float* address, const Quad& q) {
  *reinterpret_cast<float4*>(address) = float4{q[0], q[1], q[2], q[3]};
}

/// Reads this block's model. Columns past the end are zero.
__device__ inline Quad load(const Matrix& m, int row, int col) {
  return col < m.cols ? load(m.row(model_index(), row) + col) : Quad{};
}

/// Writes this block's model, and keeps the padding zero.
__device__ inline void store(const Matrix& m, int row, int col, const Quad& q) {
  if (col >= m.cols) return;
  store(m.row(model_index(), row) + col,
        make_quad([&](int i) { return col + i < m.cols ? q[i] : 0.0F; }));
}

__device__ inline void add_to(const Totals& totals, int col, const Quad& q) {
  for (int i = 0; i < kQuad; ++i) {
    if (col + i < totals.cols) totals.row(model_index())[col + i] += q[i];
  }
}

/// For kernels with one thread a quad: this thread's place. Its row may lie past the end.
struct Place {
  int row;
  int col;
};

__device__ inline Place place_in(const Matrix& m) {
  const int quads = ceil_div(m.cols, kQuad);
  const int index = block_index() * kThreads + thread_index();
  return {index / quads, index % quads * kQuad};
}

inline Grid one_thread_a_quad(const Matrix& m) {
  return {ceil_div(m.rows * ceil_div(m.cols, kQuad), kThreads), m.models};
}

}  // namespace evs::cuda
