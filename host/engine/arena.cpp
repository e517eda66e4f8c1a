#include "host/engine/arena.h"

namespace evs {

void upload(Backend& backend, const Matrix& to, const float* from) {
  const size_t dense = to.cols * sizeof(float);
  backend.upload(
      {to.data, to.pitch * sizeof(float), from, dense, dense, static_cast<size_t>(to.rows)});
}

void download(Backend& backend, float* to, const Matrix& from) {
  const size_t dense = from.cols * sizeof(float);
  backend.download(
      {to, dense, from.data, from.pitch * sizeof(float), dense, static_cast<size_t>(from.rows)});
}

Resident make_resident(Backend& backend, const SharedArray& array) {
  Matrix matrix{nullptr, 1, array.rows(), array.cols(), array.cols(), 0};
  if (backend.reads_host_memory()) {
    matrix.data = const_cast<float*>(array.values.data());  // operations only read it
    return {matrix, nullptr};
  }
  matrix.pitch = round_up(matrix.cols, kQuad);
  auto memory = backend.allocate(sizeof(float) * matrix.rows * matrix.pitch);
  matrix.data = static_cast<float*>(memory.get());
  upload(backend, matrix, array.values.data());
  return {matrix, memory};
}

}  // namespace evs
