#pragma once

#include <map>
#include <string>

#include "host/io/variables.h"

namespace evs {

/// The contents of a .safetensors file whose tensors are all float32.
struct TensorFile {
  Tensors tensors;
  std::map<std::string, std::string> metadata;
};

/// Throws InputError for a damaged file.
TensorFile read_safetensors(const fs::path& path);
void write_safetensors(const fs::path& path, const TensorFile& content);

/// The tensors of anyone's file, of any type. Callers use list_variables.
std::vector<Variable> safetensors_variables(const fs::path& path);

}  // namespace evs
