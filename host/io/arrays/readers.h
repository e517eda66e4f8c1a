#pragma once

// The formats of arrays that libraries read for us. Callers use list_variables.

#include "host/io/variables.h"

namespace evs {

std::vector<Variable> npz_variables(const fs::path& path);
/// Versions 4 to 7. Version 7.3 is HDF5.
std::vector<Variable> matlab_variables(const fs::path& path);
std::vector<Variable> hdf5_variables(const fs::path& path);

}  // namespace evs
