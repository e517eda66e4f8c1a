#pragma once

// The arrays in a .npy, .npz, .mat, .h5 or .safetensors file. Listing them reads only headers.

#include <functional>

#include "host/io/array_view.h"
#include "host/io/file_kind.h"

namespace evs {

/// One array or, for a cell array or a field of a struct array, several.
struct Variable {
  std::string name;           ///< such as "data.images"; a .npy's one array has none
  std::vector<Shape> shapes;  ///< as the program that saved them shows them
  /// How that program flattens a picture. It is column-major for MATLAB.
  Order order = Order::kRowMajor;
  std::string flaw;  ///< why its values cannot be used, such as "is complex"; or empty
  /// One view for each shape. Both throw InputError, with the cause but not the file's name.
  std::function<std::vector<ArrayView>()> load;
  /// A slice of its one array, in formats whose arrays may be larger than memory.
  std::function<ArrayView(int axis, int64_t first, int64_t count)> load_part;

  [[nodiscard]] double values() const;
  /// The first array or, if that is very large, its start. It is enough to judge the axes by.
  [[nodiscard]] ArrayView preview() const;
};

/// Throws InputError, with the cause but not the file's name.
std::vector<Variable> list_variables(const fs::path& path);

/// Those that a setting names: "A", "A,B" or "image*". A field may be named without its struct.
std::vector<Variable> variables_named(const std::vector<Variable>& all, const std::string& names);

/// "images [64, 64, 24]", "scenes (12 arrays, the first [64, 64])"
std::string describe(const Variable& variable);
/// The first few, or "no arrays".
std::string describe(const std::vector<Variable>& variables);

}  // namespace evs
