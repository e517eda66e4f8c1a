// A block builds one matrix, inverts it by Gauss-Jordan elimination, and scales it. A small one
// stays in shared memory, and a large one works in its own row of the output. cuSOLVER's batched
// routines would take five launches and a pointer array for the same work, and its batched solve
// takes only one right-hand side.

#include "kernels/cuda/quad.cuh"

namespace evs::cuda {
namespace {

/// Calls body(row, col) for each of this thread's quads, which are the same in every call.
template <class Body>
__device__ void for_own_quads(int size, const Body& body) {
  const int quads = ceil_div(size, kQuad);
  for (int i = thread_index(); i < size * quads; i += kThreads) body(i / quads, i % quads * kQuad);
}

/// Returns the pivot.
__device__ float eliminate(const Matrix& m, int k) {
  __shared__ float4 pivot_row[InvertChannel::kLargest / kQuad];  // NOLINT(modernize-avoid-c-arrays)
  __shared__ float factors[InvertChannel::kLargest];             // NOLINT(modernize-avoid-c-arrays)
  __syncthreads();  // the matrix is written, and the last step's copies have been read
  for (int i = thread_index(); i < m.rows; i += kThreads) {
    factors[i] = m.row(model_index(), i)[k];
    if (i % kQuad == 0) store(&pivot_row[i / kQuad].x, load(m, k, i));
  }
  __syncthreads();  // the copies are written
  const float pivot = factors[k];
  const float inverse = 1 / pivot;
  for_own_quads(m.rows, [&](int row, int col) {
    const Quad old = load(m, row, col);
    const Quad top = load(&pivot_row[col / kQuad].x);
    store(m, row, col, make_quad([&](int i) {
            const bool in_column = col + i == k;
            const float scaled = (in_column ? 1 : top[i]) * inverse;
            const float rest = (in_column ? 0 : old[i]) - factors[row] * scaled;
            return row == k ? scaled : rest;
          }));
  });
  return pivot;
}

__global__ void __launch_bounds__(kThreads) invert_channel(InvertChannel op) {
  const int size = op.signal.cols;
  const int index = block_index();
  constexpr int kFitting = 96;
  __shared__ float4 fast[kFitting * kFitting / kQuad];  // NOLINT(modernize-avoid-c-arrays)
  const Matrix out{op.inverses.row(0, index), op.inverses.models, size, size,
                   op.signal.pitch,           op.inverses.stride};
  const Matrix m = size <= kFitting ? Matrix{reinterpret_cast<float*>(fast), 1, size, size,
                                             round_up(size, kQuad),          0}
                                    : out;
  const float noise = op.noise.of(model_index());
  const float* gains = op.gains.row(model_index(), index);
  for_own_quads(size, [&](int row, int col) {
    const Quad signal = load(op.signal, row, col);
    const Quad g = load(gains + col);
    store(m, row, col, make_quad([&](int i) {
            return gains[row] * signal[i] * g[i] + (col + i == row ? noise : 0);
          }));
  });

  float log_determinant = 0;
  for (int k = 0; k < size; ++k) log_determinant += logf(eliminate(m, k));
  if (thread_index() == 0) op.log_determinants.row(model_index(), index)[0] = log_determinant;

  for_own_quads(size, [&](int row, int col) {
    if (row / kQuad == col / kQuad)
      op.diagonals.row(model_index(), index)[row] = m.row(model_index(), row)[row];
    const Quad inverse = load(m, row, col);
    const Quad g = load(gains + col);
    store(out, row, col, make_quad([&](int i) { return gains[row] * inverse[i] * g[i]; }));
  });
}

}  // namespace

void run(const InvertChannel& op, Context& context) {
  launch(invert_channel, {op.gains.rows, op.gains.models}, context, op);
}

}  // namespace evs::cuda
