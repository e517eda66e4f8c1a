#pragma once

#include <filesystem>
#include <string>

#include "evs/model.h"

namespace evs {

/// The files and folders that --data would name. Throws InputError for one that cannot be opened.
Data open_data(const std::vector<std::string>& paths, Defaults defaults = Defaults::kCurrent);

/// A finished run's model. Throws InputError if there is none, or if it is damaged.
Model load_model(const std::filesystem::path& run);

/// A finished run's fields for one layer, as [units, n, n].
Array read_fields(const std::filesystem::path& run, const std::string& layer);

/// Model::encode, for a finished run.
Array encode(const std::filesystem::path& run, const Array& patches, const std::string& layer,
             const Compute& compute = {}, Preparation preparation = Preparation::kChecked);

}  // namespace evs
