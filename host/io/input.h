#pragma once

#include "evs/data.h"
#include "host/io/variables.h"

namespace evs {

/// A file or folder, or else an array in memory, which is read just as a .npy file of it would be.
struct Input {
  std::string name;  ///< the path, or what messages call the array
  std::optional<ArrayView> array;
  std::string label;  ///< what tables call it, if the user has said

  /// Throws InputError, with the cause but not the name.
  [[nodiscard]] std::vector<Variable> variables() const {
    if (!array) return list_variables(name);
    return {{.shapes = {array->shape()}, .load = [view = *array] { return std::vector{view}; }}};
  }
  /// What tells it from any other: a file's real path, or a hash of the values.
  [[nodiscard]] std::string identity() const {
    return array ? "an array with the hash " + hash_of({bytes_of(array->to_array().values)})
                 : fs::canonical(name).string();
  }
  /// "images [64, 64, 24] in scenes.mat"
  [[nodiscard]] std::string describe(const Variable& variable) const {
    return evs::describe(variable) + " in " +
           (array ? "memory" : fs::path(name).filename().string());
  }
};

inline std::vector<Input> inputs_at(const std::vector<std::string>& paths) {
  std::vector<Input> inputs;
  inputs.reserve(paths.size());
  for (const std::string& path : paths) inputs.push_back({path});
  return inputs;
}

/// Throws InputError for a file that cannot be opened.
Data open_inputs(const std::vector<Input>& inputs, Defaults defaults = Defaults::kCurrent);

}  // namespace evs
