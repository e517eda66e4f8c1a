#include "host/engine/slab.h"

#include <fmt/format.h>

#include "evs/error.h"

namespace evs {

Slot SlabLayout::reserve(int rows, int cols) {
  const Slot slot{size_, rows, cols};
  size_ += static_cast<int>(stride_for(rows, cols));
  return slot;
}

Slot SlabLayout::add_matrix(const std::string& name, int rows, int cols) {
  return named_.emplace_back(Named{name, reserve(rows, cols), {rows, cols}}).slot;
}

Slot SlabLayout::add_vector(const std::string& name, int size) {
  return named_.emplace_back(Named{name, reserve(1, size), {size}}).slot;
}

void SlabLayout::fetch(Backend& backend, const Matrix& slab, Tensors& tensors) const {
  std::vector<float> host(size_);
  download(backend, host.data(), slab);
  unpack(host.data(), tensors, "");
}

void SlabLayout::unpack(const float* slab, Tensors& tensors, const std::string& prefix) const {
  for (const auto& [name, slot, shape] : named_) {
    Array& tensor = tensors[prefix + name] = Array(shape);
    for (int row = 0; row < slot.rows; ++row) {
      std::copy_n(slab + slot.row_range(row, 1).offset, slot.cols,
                  &tensor.values[int64_t{row} * slot.cols]);
    }
  }
}

void SlabLayout::put(Backend& backend, const Matrix& slab, const Tensors& tensors,
                     const std::string& prefix) const {
  std::vector<float> host(size_);
  for (const auto& [name, slot, shape] : named_) {
    const auto found = tensors.find(prefix + name);
    if (found == tensors.end() || found->second.shape != shape) {
      throw InputError(
          fmt::format("the stored weights do not fit the settings: they need {}{} of shape [{}]",
                      prefix, name, fmt::join(shape, ", ")));
    }
    const Matrix to = slot.in({host.data()});
    for (int row = 0; row < slot.rows; ++row) {
      std::copy_n(&found->second.values[int64_t{row} * slot.cols], slot.cols, to.row(0, row));
    }
  }
  upload(backend, slab, host.data());
}

}  // namespace evs
