#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "evs/array.h"
#include "evs/config.h"

namespace evs {

/// The shape of one sample: a patch, a clip of patches, or the plain channels of a signal.
struct InputShape {
  int frames = 1;
  int colours = 1;
  int height = 0;
  int width = 0;
  int channels = 0;  ///< 0 for patches. A signal has these, and no height or width

  [[nodiscard]] bool is_image() const { return channels == 0; }
  /// How many arrays of height by width a sample has.
  [[nodiscard]] int planes() const { return frames * colours; }
  /// How many values a sample has.
  [[nodiscard]] int size() const {
    return frames * (is_image() ? colours * height * width : channels);
  }
  [[nodiscard]] InputShape frame() const { return {1, colours, height, width, channels}; }
  /// Of an array with one whole sample in each row. It leaves out a single frame or colour.
  [[nodiscard]] Shape rows(int64_t count) const {
    Shape shape{count};
    for (const int length : {frames, colours}) {
      if (length > 1) shape.push_back(length);
    }
    if (is_image()) shape.push_back(height);
    shape.push_back(is_image() ? width : channels);
    return shape;
  }

  bool operator==(const InputShape&) const = default;
};

enum class DataKind : uint8_t { kSynthetic, kImages, kPatches };

struct Contents;
struct Reading;

/// What a model learns from. A run's data.* settings say how it becomes samples. Copies are cheap.
class Data {
 public:
  /// The built-in synthetic images.
  Data();
  /// Images of [height, width], or [3, height, width] in RGB, that are linear in light.
  static Data images(std::vector<Array> images);
  /// Ready patches, as [count, n, n] or [count, n*n]. By default the last tenth validates.
  /// With an axis of frames or of three colours after the first, or both, they are clips or
  /// coloured.
  static Data patches(Array patches);
  /// Samples of something that is no image, as [count, channels].
  static Data signals(Array signals);

  /// For a reader of files. The defaults are those of the run or sweep that the data is for.
  Data(std::function<Contents(const Reading&)> read, std::vector<std::string> paths,
       Defaults defaults);

  /// Absolute, and empty unless it comes from files.
  [[nodiscard]] const std::vector<std::string>& paths() const;
  /// The runs of a sweep may read files in different ways. Each way is looked into once.
  [[nodiscard]] const Contents& contents(const Config& config) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace evs
