#pragma once

// Patches or signals that come ready in a file of arrays, and not from images.

#include "host/data/dataset.h"

namespace evs {

/// Sets the patches' size and counts, and whether they are whitened, from the file.
void adapt_to_patches(Config& config, const Contents& contents);

/// For a run on ready patches, sets the steps of preparing images to "none", which is what
/// happened. Version 0.1.0 recorded the preset's.
void forget_preparation(Config& config);

/// The settings of preparation, each with the value at which it does nothing.
const std::vector<std::pair<std::string, Value>>& no_preparation();

inline bool is_count(const std::string& key) {
  return key == "data.patches" || key == "data.validation_patches";
}

/// Whether a setting is a step of preparation, or gives the size or a count of the patches.
bool is_decided_by_file(const std::string& key);

/// The file's rows, transformed and split into training and validation.
Dataset read_patches(const Config& config, const Contents& contents);

/// Applies data.whiten_patches and data.scale, which are the last steps before the model.
void transform_patches(Array& patches, const DataSettings& settings);
/// Whether that changes them.
bool transforms_patches(const DataSettings& settings);

}  // namespace evs
