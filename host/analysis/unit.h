#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "host/analysis/surround.h"
#include "host/base/shapes.h"

namespace evs {

enum class Kind : uint8_t { kOn, kOff, kOriented, kOther, kDead };

inline const char* name_of(Kind kind) {
  return std::array{"on", "off", "oriented", "other", "dead"}[static_cast<size_t>(kind)];
}

/// What one field looks like.
struct Unit {
  Kind kind = Kind::kDead;
  double orientedness = 1;
  double robust_orientedness = 1;
  double skewness = 0;
  Dog dog;
  Gabor gabor;
  Surround surround;  ///< of a round unit's receptive field, which the probes find

  [[nodiscard]] bool is_round() const { return kind == Kind::kOn || kind == Kind::kOff; }
};

/// The share of variance that a fit must explain. On a small patch a Gabor's nine parameters can
/// explain much of pure noise, so the bar rises to stay beyond what noise reaches.
double good_fit(int size);

/// By a good fit, if there is one.
std::optional<Point> centre_of(const Unit& unit, int size);

/// Everything but the thesis's orientedness, which is taken for a whole layer at once. Only a
/// constant field comes out dead, since the other signs of that are relative to the layer.
Unit measure_field(const Field& field);

/// The fit that the unit's kind rests on, or else the better one. Zeros if there is none.
std::vector<float> draw_fit(const Unit& unit, int size);

}  // namespace evs
