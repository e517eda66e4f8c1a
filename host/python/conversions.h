#pragma once

// Between Python's objects and ours. All of it needs the GIL.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "evs/table.h"
#include "host/io/input.h"

namespace evs::python {

namespace nb = nanobind;

using AnyArray = nb::ndarray<nb::ro, nb::device::cpu>;

/// It copies nothing, and keeps the array alive.
ArrayView view_of(const AnyArray& array);
/// A copy in float32, which may be empty.
Array array_of(const AnyArray& array);
/// Of a path, or of an array that messages then call `name`.
Input input_of(nb::handle path_or_array, const std::string& name, const std::string& label = "");

nb::object to_numpy(Array array);
nb::dict to_dict(const Tensors& tensors);
nb::dict to_dict(const Measurements& measurements);
/// A file's name need not be UTF-8, and nor then is a message that has it.
nb::str to_str(std::string_view text);
/// CSV, so that pandas makes of it just what it makes of our files.
nb::str to_csv_text(const Table& table);

}  // namespace evs::python
