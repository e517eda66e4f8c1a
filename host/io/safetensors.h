#pragma once

#include <map>
#include <string>

#include "evs/array.h"
#include "host/io/files.h"

namespace evs {

/// The contents of a .safetensors file whose tensors are all float32.
struct TensorFile {
  Tensors tensors;
  std::map<std::string, std::string> metadata;
};

/// Throws InputError for a damaged file.
TensorFile read_safetensors(const fs::path& path);
void write_safetensors(const fs::path& path, const TensorFile& content);

}  // namespace evs
