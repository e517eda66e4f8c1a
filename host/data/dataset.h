#pragma once

#include <string>
#include <vector>

#include "host/data/contents.h"

namespace evs {

constexpr const char* kMovieNote = "sequences are successive frames of a movie";

/// Where a run's patches came from. summary.json records it.
struct DataOrigin {
  DataKind kind = DataKind::kSynthetic;
  std::vector<std::string> paths;
  int images = 0;
  int srgb_images = 0;  ///< whose sRGB curve was undone
  std::string hash;     ///< of the patches themselves
  std::vector<std::string> notes;
  double contrast = NAN;  ///< the training patches' root mean square about their own means
  std::vector<std::string> account;  ///< sentences on what was read, and what was passed over
  std::string level;                 ///< what most of the images were, as a Level's name, or empty
  /// The squared errors of answering each training patch with the mean patch, and with zeros. They
  /// are not stored.
  double constant_error = NAN;
  double zero_error = NAN;

  [[nodiscard]] bool synthetic() const { return kind == DataKind::kSynthetic; }
};

/// The samples that a run learns from, with one whole sample in each row.
struct Dataset {
  SharedArray training;
  SharedArray validation;
  DataOrigin origin;
  InputShape shape;
  InputShape input;  ///< what the model sees at once, which is the start of a sample
  bool are_clips = false;

  /// That of each of the first 2,048 of these samples.
  [[nodiscard]] Array inputs_of(const SharedArray& samples) const;
  /// What lets a model be probed without its data. Sampled patches take the images in turn, so
  /// these come from all of them.
  [[nodiscard]] Array sample() const { return inputs_of(validation); }
};

/// Records what the data is in the settings. Ready patches also decide their own size and counts.
void adapt_to_data(Config& config, const Data& data);

/// The settings must have been through adapt_to_data.
Dataset load_dataset(const Config& config, const Data& data, int threads);

/// Its training samples, with one patch, clip or signal in each row.
SharedArray training_frames(const Dataset& data);

double dataset_bytes(const Config& config);

/// The account and the notes, as lines for a terminal.
std::vector<std::string> remarks(const DataOrigin& origin);

/// "16 images", "the built-in synthetic images", ...
std::string describe(const DataOrigin& origin);

}  // namespace evs
