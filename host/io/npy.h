#pragma once

#include "host/io/variables.h"

namespace evs {

struct NpyHeader {
  size_t length = 0;
  Shape shape;
  Element element = Element::kFloat;
  Order order = Order::kRowMajor;
  bool big_endian = false;
  std::string flaw;  ///< as in Variable

  /// Of the whole file's bytes.
  [[nodiscard]] ArrayView view(const SharedBytes& file) const;
};

/// These throw InputError, with the cause but not the file's name.
NpyHeader parse_npy_header(std::string_view file);
Variable npy_variable(const fs::path& path);

/// Reads any real, integer or boolean type, in either byte order and in C or Fortran order.
/// Throws InputError for a damaged file, and for NaN or infinity.
Array read_npy(const fs::path& path);

void write_npy(const fs::path& path, const SharedArray& array);
/// All that comes before the values, in a file of float32 in C order.
std::string npy_header(const Shape& shape);

/// Throws InputError for NaN or infinity. It names the row, counted from `first_row`, but no file.
void require_finite(const SharedArray& array, int64_t first_row = 0, int64_t row_step = 1);
/// A copy of the view that has passed that check.
Array finite_values(const ArrayView& view);

}  // namespace evs
