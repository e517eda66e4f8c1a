#pragma once

// The three colour planes of an image. docs/colour-and-motion.md gives the reasons.

#include <array>

#include "evs/array.h"

namespace evs {

enum class ColourSpace : uint8_t { kGrey, kRgb, kCones };
inline int colour_count(ColourSpace space) { return space == ColourSpace::kGrey ? 1 : 3; }

/// Arrays of [height, width]: the colours of an image, or those of each frame of a clip in turn.
using Planes = std::vector<Array>;

/// [height, width] for one plane, and [planes, height, width] for more.
Array stacked(const Planes& planes);

/// Rec. 709's weights, which are sRGB's.
inline constexpr std::array kLuminanceFromRgb{0.2126F, 0.7152F, 0.0722F};
/// Smith and Pokorny's L, M and S cones from linear sRGB, with white at (1, 1, 1).
inline constexpr std::array<std::array<float, 3>, 3> kConesFromRgb{
    {{0.2729F, 0.6642F, 0.0629F}, {0.1002F, 0.7876F, 0.1122F}, {0.0178F, 0.1096F, 0.8726F}}};

// Each of these leaves a grey picture exactly grey.

void convert_to_cones(Planes& rgb);
/// Scales each colour to the same mean, as cones do when they adapt.
void balance_white(Planes& light);
/// Multiplies the red-green and the blue-yellow part of each pixel. At a strength of 1 they then
/// vary about as much as brightness does in natural scenes, and at 0 nothing changes.
void whiten_colours(Planes& planes, ColourSpace space, double strength);

/// Of [count, ..., 3, n, n]: whether all three colours are alike throughout.
bool are_grey(const Array& samples);

}  // namespace evs
