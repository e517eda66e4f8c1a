#pragma once

// A slab is one row of memory that holds many of a model's tensors, so that one kernel can update
// them and one copy can fetch them. Gradients and Adam's moments are slabs of the same layout.

#include <future>

#include "host/engine/arena.h"

namespace evs {

/// What the names of Adam's moments start with, in a checkpoint.
constexpr const char* kFirstMoment = "adam.first_moment.";
constexpr const char* kSecondMoment = "adam.second_moment.";

/// A tensor's place in a slab. A vector is one row.
struct Slot {
  int offset = 0;
  int rows = 0;
  int cols = 0;
  int pitch = pitch_for(cols);

  [[nodiscard]] Matrix in(const Matrix& slab) const {
    return {slab.data + offset, slab.models, rows, cols, pitch, slab.stride};
  }
  [[nodiscard]] Slot row_range(int first, int count) const {
    return {offset + first * pitch, count, cols, pitch};
  }
};

struct SlabLayout {
  struct Tensor {
    Slot slot;
    Shape shape;
  };

  /// Reserves room. Only what is given a name is ever stored.
  Slot reserve(int rows, int cols, int pitch);
  Slot add(const std::string& name, const Slot& slot);
  Slot add_matrix(const std::string& name, int rows, int cols);
  Slot add_vector(const std::string& name, int length);

  std::map<std::string, Tensor> tensors;
  int size = 0;
};

struct Storage {
  SlabLayout parameters;  ///< what Adam trains
  SlabLayout state;       ///< all else: running statistics, and weights with a rule of their own
};

/// Room for tensors of these shapes. Those in `for_adam` are the parameters.
Storage storage_for(const Tensors& tensors, const std::vector<std::string>& for_adam);

/// The tensors of every member of a cohort, on a device.
class Weights {
 public:
  /// Only weights that are to be trained have gradients and moments.
  Weights(Arena& arena, Storage storage, bool training);

  /// Throws InputError if there is none of that name.
  Matrix operator[](const std::string& name) const;
  [[nodiscard]] Matrix gradient(const std::string& name) const;

  /// These throw InputError if a tensor is missing or has the wrong shape. A checkpoint's state is
  /// the weights and Adam's moments.
  void load(int member, const Tensors& weights) const;
  void restore(int member, const Tensors& checkpoint) const;

  [[nodiscard]] Array fetch(const std::string& name, int member) const;
  /// Of `count` members from `first`. It does not wait for the device.
  [[nodiscard]] std::future<std::vector<Tensors>> fetch_later(int first, int count,
                                                              bool with_moments) const;

  Matrix parameters;
  Matrix state;
  Matrix gradients;
  Matrix first_moment;
  Matrix second_moment;

 private:
  struct Slab {
    const SlabLayout* layout;
    const char* prefix;
    Matrix values;
  };

  [[nodiscard]] std::vector<Slab> slabs(bool with_moments) const;
  void put(const Slab& slab, int member, const Tensors& tensors) const;

  Backend& backend_;
  Storage storage_;
};

}  // namespace evs
