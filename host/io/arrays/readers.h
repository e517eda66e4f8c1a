#pragma once

// The formats of arrays that libraries read for us. Callers use list_variables.

#include "host/io/variables.h"

namespace evs {

/// Libraries find an array by going through all before it. In a file with more arrays than this,
/// each keeps its place instead, at a price in memory that a folder of thousands of files could not
/// pay.
constexpr size_t kFewArrays = 32;

std::vector<Variable> npz_variables(const fs::path& path);
/// Versions 4 to 7. Version 7.3 is HDF5.
std::vector<Variable> matlab_variables(const fs::path& path);
std::vector<Variable> hdf5_variables(const fs::path& path);

}  // namespace evs
