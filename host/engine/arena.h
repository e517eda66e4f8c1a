#pragma once

#include <memory>
#include <vector>

#include "host/base/shared_array.h"
#include "kernels/backend.h"

namespace evs {

/// Rows start on cache lines, and each model's matrix on a 256-byte boundary.
inline int pitch_for(int cols) { return round_up(cols, 16); }
/// Rows that lie a multiple of 512 bytes apart fall on the same few sets of a CPU's cache, which
/// slows a product that reads down the columns by a quarter.
inline int staggered_pitch(int rows, int cols) {
  return pitch_for(cols) + (rows > 1 && pitch_for(cols) % 128 == 0 ? 32 : 0);
}
inline int64_t stride_for(int rows, int cols) {
  return round_up<int64_t>(int64_t{rows} * pitch_for(cols), 64);
}

/// Hands out zeroed device memory for a cohort of models, and owns it.
class Arena {
 public:
  Arena(Backend& backend, int models) : backend_(backend), models_(models) {}

  [[nodiscard]] Backend& backend() const { return backend_; }
  [[nodiscard]] int models() const { return models_; }

  template <class T>
  T* array(size_t count) {
    return static_cast<T*>(owned_.emplace_back(backend_.allocate(count * sizeof(T))).get());
  }

  template <class T>
  T* copy_of(const std::vector<T>& values) {
    T* data = array<T>(values.size());
    const size_t bytes = values.size() * sizeof(T);
    backend_.upload({data, bytes, values.data(), bytes, bytes, 1});
    return data;
  }

  template <class T>
  std::vector<T> read(const T* from, size_t count) {
    std::vector<T> values(count);
    const size_t bytes = count * sizeof(T);
    backend_.download({values.data(), bytes, from, bytes, bytes, 1});
    return values;
  }

  template <class T = float>
  View<T> matrix(int rows, int cols) {
    const int pitch = staggered_pitch(rows, cols);
    const int64_t stride = stride_for(rows, pitch);
    return {array<T>(models_ * stride), models_, rows, cols, pitch, stride};
  }
  Totals totals(int cols) { return matrix<double>(1, cols); }

 private:
  Backend& backend_;
  int models_;
  std::vector<std::shared_ptr<void>> owned_;
};

/// Copies between dense host rows and the first model of a matrix.
void upload(Backend& backend, const Matrix& to, const float* from);
void download(Backend& backend, float* to, const Matrix& from);

/// Queues a copy of the first `models` matrices, with their padding.
template <class T>
std::unique_ptr<Download> download_later(Backend& backend, const View<T>& view, int models) {
  return backend.download_later(view.data, models * view.stride * sizeof(T));
}

/// A host array's rows on a device, for all models to read.
struct Resident {
  Matrix matrix;
  std::shared_ptr<void> memory;  ///< null if the device reads the array where it lies
};

/// The array must outlive the result.
Resident make_resident(Backend& backend, const SharedArray& array);

}  // namespace evs
