#pragma once

// Grids of square fields as pictures.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "evs/array.h"

namespace evs {

/// Each tile is scaled to its own peak. Zero is mid-grey where there are signs, and else black.
enum class Shading : uint8_t { kSigned, kMagnitude };

std::vector<uint8_t> shade(std::span<const float> tile, Shading shading);

struct Sheet {
  Array tiles;  ///< [count, height, width], with any frames and three colours after the count
  Shading shading = Shading::kSigned;
  int columns = 0;       ///< 0 for about as many as rows
  int tile_pixels = 48;  ///< about how wide a tile is drawn. It is as high, whatever its shape
  int frames = 1;
};

struct SheetPicture {
  std::string bytes;
  int columns = 0;
  int pitch = 0;  ///< pixels from a tile to the next
};

/// A PNG, with each tile's strongest frame. `synthetic` adds a line below that says so.
SheetPicture draw_sheet(const Sheet& sheet, bool synthetic);
/// A GIF that shows the frames in turn, for ever.
SheetPicture draw_animation(const Sheet& sheet, bool synthetic);

}  // namespace evs
