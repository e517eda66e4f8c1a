#pragma once

#include <string>
#include <vector>

#include "evs/array.h"
#include "evs/config.h"
#include "host/data/source.h"

namespace evs {

/// Where a run's patches came from. summary.json records it.
struct DataOrigin {
  std::string source;  ///< synthetic, images or patches
  std::vector<std::string> paths;
  int images = 0;
  int srgb_images = 0;  ///< whose sRGB curve was undone; the others were taken as linear
  std::string hash;     ///< of the patches themselves
  std::vector<std::string> notes;

  [[nodiscard]] bool synthetic() const { return source == "synthetic"; }
};

struct Dataset {
  Array training;  ///< [count, n, n]
  Array validation;
  DataOrigin origin;
};

/// The settings must have been through adapt_to_source.
Dataset load_dataset(const Config& config, const DataSource& source, int threads);

double dataset_bytes(const Config& config);

/// How far patches are from those that a model learned from: the ratio of their deviations, or 1
/// plus the shift of their mean in deviations, whichever is larger. Like ones give about 1.
double scale_gap(const Array& given, const Array& learned);

/// "16 images", "the built-in synthetic images", ...
std::string describe(const DataOrigin& origin);

}  // namespace evs
