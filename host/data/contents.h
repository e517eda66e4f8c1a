#pragma once

// What Data holds, wherever it comes from.

#include "host/data/appearance.h"
#include "host/data/data_settings.h"

namespace evs {

/// The settings that decide what is read from files.
struct Reading {
  std::string files;
  std::string variable;
  std::string axes;
  bool images_wanted = false;  ///< and not ready patches
  bool in_colour = false;
  int clip_frames = 0;            ///< how many the model would take by default, if it takes clips
  bool signals_expected = false;  ///< the model is as much for signals as for images
  /// Version 0.1.0 began the run. It goes on with the files that it took then, read as they were.
  bool as_formerly = false;

  explicit Reading(const Config& config, bool formerly = false);
  bool operator==(const Reading&) const = default;
};

/// Whether [count, 3, n, n] holds colours, and not clips of three frames.
inline bool three_are_colours(const Reading& reading) {
  return reading.in_colour || reading.clip_frames != 3;
}

/// The transfer curve that was undone.
enum class Curve : uint8_t { kLinear, kSrgb, kOwn };

struct Image {
  /// Luminance, or red, green and blue: linear and upright. Fully transparent pixels are NaN.
  Planes light;
  Curve curve = Curve::kLinear;
  bool profile_unusable = false;
  bool has_more = false;  ///< whether its file holds further frames, which are not read
};

/// The images of one file, or of one variable in it.
struct ImageGroup {
  std::string name;
  int count = 1;
};

/// It may be called from several threads, and may keep files open for as long as it lives.
using ImageReader = std::function<Image(int group, int page, const DataSettings&)>;

/// Finding it decodes no pictures.
struct Contents {
  DataKind kind = DataKind::kSynthetic;
  std::string name = "the array";    ///< of the ready patches, for messages
  std::vector<std::string> account;  ///< sentences on what was read, and what was passed over

  std::vector<ImageGroup> groups;
  std::function<ImageReader()> open_images;

  /// Ready patches or signals, with one in each row. They are finite.
  std::function<Array()> rows;
  /// The same with no copy, where a caller holds them as float32 in C order. It may be empty.
  std::function<SharedArray()> rows_in_place;
  int64_t row_count = 0;
  InputShape row_shape;
  Array sample;           ///< of the patches: enough to tell how they were prepared
  Appearance appearance;  ///< of that sample

  /// These say which settings had something to decide.
  bool has_folders = false;
  bool has_arrays = false;
  bool has_variables = false;
  bool is_one_array_file = false;
  bool as_formerly = false;
};

}  // namespace evs
