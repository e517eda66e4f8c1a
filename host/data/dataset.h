#pragma once

#include <string>
#include <vector>

#include "evs/array.h"
#include "evs/config.h"
#include "host/data/source.h"

namespace evs {

constexpr const char* kMovieNote = "sequences are successive frames of a movie";

/// Where a run's patches came from. summary.json records it.
struct DataOrigin {
  std::string source;  ///< synthetic, images or patches
  std::vector<std::string> paths;
  int images = 0;
  int srgb_images = 0;  ///< whose sRGB curve was undone
  std::string hash;     ///< of the patches themselves
  std::vector<std::string> notes;
  double contrast = NAN;  ///< the training patches' root mean square about their own means
  std::vector<std::string> account;  ///< sentences on what was read, and what was passed over
  /// The squared errors of answering each training patch with the mean patch, and with zeros. They
  /// are not stored.
  double constant_error = NAN;
  double zero_error = NAN;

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

/// The account and the notes, as lines for a terminal.
std::vector<std::string> remarks(const DataOrigin& origin);

/// "16 images", "the built-in synthetic images", ...
std::string describe(const DataOrigin& origin);

}  // namespace evs
