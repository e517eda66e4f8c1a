#pragma once

// Pictures that are drawn here, and their files.

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace evs {

/// It starts white, and has one colour or three.
struct Canvas {
  struct Box {
    int left;
    int top;
    int width;
    int height;
  };

  Canvas(int across, int down, int channels)
      : width(across),
        height(down),
        colours(channels),
        pixels(int64_t{across} * down * channels, 255) {}
  void fill(const Box& box, std::array<uint8_t, 3> colour);

  int width;
  int height;
  int colours;
  std::vector<uint8_t> pixels;
};

std::string to_png(const Canvas& canvas);
/// An endless animation, which rests on its last frame.
std::string to_gif(int frames, const std::function<Canvas(int frame)>& draw);

}  // namespace evs
