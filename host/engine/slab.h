#pragma once

// A slab is one row of memory that holds all of a model's tensors, so that one kernel can update
// them and one copy can fetch them. Gradients and optimiser state are slabs of the same layout.

#include <string>
#include <vector>

#include "host/engine/arena.h"

namespace evs {

/// A tensor's place in a slab.
struct Slot {
  int offset = 0;
  int rows = 0;
  int cols = 0;

  [[nodiscard]] Matrix in(const Matrix& slab) const {
    return {slab.data + offset, slab.models, rows, cols, pitch_for(cols), slab.stride};
  }
  [[nodiscard]] Slot row_range(int first, int count) const {
    return {offset + first * pitch_for(cols), count, cols};
  }
};

class SlabLayout {
 public:
  /// Reserves room. Only what is given a name is ever stored.
  Slot reserve(int rows, int cols);
  void name(const std::string& name, const Slot& slot) {
    named_.push_back({name, slot, {slot.rows, slot.cols}});
  }
  Slot add_matrix(const std::string& name, int rows, int cols);
  Slot add_vector(const std::string& name, int size);

  [[nodiscard]] int size() const { return size_; }

  /// Adds the tensors of a slab's first model to `tensors`.
  void fetch(Backend& backend, const Matrix& slab, Tensors& tensors) const;
  /// The same, from a slab that is already on the host, with `prefix` before their names.
  void unpack(const float* slab, Tensors& tensors, const std::string& prefix) const;
  /// Throws InputError if a tensor is missing or has the wrong shape.
  void put(Backend& backend, const Matrix& slab, const Tensors& tensors,
           const std::string& prefix = "") const;

 private:
  struct Named {
    std::string name;
    Slot slot;
    Shape shape;
  };
  std::vector<Named> named_;
  int size_ = 0;
};

}  // namespace evs
