#pragma once

#include <functional>

#include "evs/config.h"
#include "host/data/source.h"

namespace evs {

/// What one draw of patches is cut from: a still image, or data.frames frames of a movie.
struct Clip {
  std::vector<Array> frames;  ///< preprocessed
  bool was_srgb = false;
  bool was_signed = false;
};

/// The pictures of a data source, as clips that are loaded when they are asked for.
class Footage {
 public:
  /// With data.frames above 1, it decides whether the pictures are movies.
  Footage(const Config& config, const DataSource& source);

  [[nodiscard]] int pictures() const { return pictures_; }
  [[nodiscard]] bool is_movie() const { return length_ > 1; }
  [[nodiscard]] int clips() const { return static_cast<int>(order_.size()) / length_; }
  [[nodiscard]] Clip clip(int index) const;

 private:
  [[nodiscard]] Image picture(int index) const;
  [[nodiscard]] std::string name_of(int index) const;
  [[nodiscard]] std::vector<std::vector<int>> numbered_series() const;
  [[nodiscard]] bool frames_resemble_the_next(const std::vector<std::vector<int>>& series) const;
  void choose_movies();

  const Config& config_;
  const DataSource& source_;
  Array stack_;  ///< a .npy of frames
  bool stack_is_bytes_ = false;
  int pictures_ = 0;
  int length_ = 1;          ///< of a clip
  std::vector<int> order_;  ///< the pictures of each clip in turn
};

}  // namespace evs
