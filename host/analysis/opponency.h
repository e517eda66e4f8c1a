#pragma once

// What a field does with colour.

#include <array>
#include <cmath>
#include <optional>

#include "evs/data.h"
#include "host/data/colour.h"

namespace evs {

enum class ColourKind : uint8_t { kAchromatic, kRedGreen, kBlueYellow };
inline constexpr std::array kColourKinds{ColourKind::kAchromatic, ColourKind::kRedGreen,
                                         ColourKind::kBlueYellow};

inline const char* name_of(ColourKind kind) {
  return std::array{"achromatic", "red-green", "blue-yellow"}[std::to_underlying(kind)];
}

/// Three weights whose sizes add up to 1, with the signs that they have at the field's peak.
using ColourWeights = std::array<double, 3>;

struct Opponency {
  ColourWeights own{NAN, NAN, NAN};    ///< on the model's three planes
  ColourWeights cones{NAN, NAN, NAN};  ///< the same weights, as they act on L, M and S
  double purity = NAN;                 ///< the share of the field's power that they describe
  std::optional<ColourKind> kind;      ///< none unless they describe half of it
  bool is_double = false;              ///< it is opponent in colour, and in space too
};

Opponency measure_opponency(std::span<const float> field, const InputShape& shape,
                            ColourSpace space);

/// Gives each colour of [units, ..., 3, n, n] the mean of the three.
void make_grey(Array& fields);

}  // namespace evs
