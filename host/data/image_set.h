#pragma once

#include <mutex>

#include "host/data/contents.h"
#include "host/data/preprocess.h"

namespace evs {

/// What one draw of patches is cut from: a still image, or a sample's frames of a movie.
struct Clip {
  Planes planes;         ///< preprocessed
  bool is_grey = false;  ///< although colours were asked for
  Curve curve = Curve::kLinear;
  bool profile_unusable = false;
  bool has_more = false;
  Level level = Level::kLight;
};

/// Throws InputError if the settings divide patches by a level, and the clip has none.
void require_light_if_needed(const Clip& clip, const DataSettings& settings);

/// The pictures of the data, as clips that are loaded when they are asked for.
class ImageSet {
 public:
  /// If a sample has several frames, it decides whether the pictures are movies.
  ImageSet(const DataSettings& settings, const Contents& contents);

  [[nodiscard]] int pictures() const { return static_cast<int>(pages_.size()); }
  [[nodiscard]] bool is_movie() const { return length_ > 1; }
  [[nodiscard]] bool is_one_array() const { return contents_.is_one_array_file; }
  [[nodiscard]] int clips() const { return static_cast<int>(order_.size()) / length_; }
  [[nodiscard]] Clip clip(int index) const;

 private:
  [[nodiscard]] Image picture(int index) const;
  [[nodiscard]] std::string name_of(int index) const;
  [[nodiscard]] std::vector<std::vector<int>> numbered_series() const;
  [[nodiscard]] bool frames_resemble_the_next(const std::vector<std::vector<int>>& series) const;
  void choose_movies();
  [[nodiscard]] Level level_of(const Array& image) const;

  struct Page {
    int group = 0;
    int number = 0;
  };

  const DataSettings& settings_;
  const Contents& contents_;
  ImageReader read_;  ///< empty for the synthetic images
  std::vector<Page> pages_;
  mutable std::once_flag spectra_judged_;
  mutable double spectral_fall_ = NAN;  ///< the median of some signed images
  int length_ = 1;                      ///< of a clip
  std::vector<int> order_;              ///< the pictures of each clip in turn
};

}  // namespace evs
