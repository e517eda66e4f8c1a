#pragma once

#include <string>

#include "evs/array.h"
#include "host/io/files.h"

namespace evs {

/// Reads any real, integer or boolean type, in either byte order and in C or Fortran order.
/// Throws InputError for a damaged file, and for NaN or infinity.
Array read_npy(const fs::path& path);

/// Up to this many rows, evenly spaced. They may not be finite.
Array read_npy_sample(const fs::path& path, int rows);
/// Reads only the header.
Shape read_npy_shape(const fs::path& path);

void write_npy(const fs::path& path, const Array& array);

/// Whether it is [count, n, n] or [count, n*n], with n above 1.
bool holds_squares(const Shape& shape);

/// The n of [count, n, n] or [count, n*n]. Throws InputError for other shapes, calling the rows
/// `what`.
int square_size(const Shape& shape, const fs::path& path, const std::string& what);

/// Reads [count, n, n] or [count, n*n] as the former.
Array read_squares(const fs::path& path, const std::string& what);

/// The same, but it also reads [count, channels].
Array read_rows(const fs::path& path);

std::string format_shape(const Shape& shape);

}  // namespace evs
