#pragma once

#include <string>
#include <vector>

#include "host/report/plot.h"

namespace evs {

struct Tick {
  double value;
  std::string label;
};

/// Maps an axis's values to pixels.
class Scale {
 public:
  /// `values` set whichever ends the axis leaves open.
  Scale(Axis axis, std::vector<double> values, double first_pixel, double last_pixel);

  [[nodiscard]] double operator()(double value) const;
  [[nodiscard]] std::vector<Tick> ticks() const;
  [[nodiscard]] const Axis& axis() const { return axis_; }

 private:
  [[nodiscard]] double warp(double value) const;

  Axis axis_;
  double first_pixel_;
  double last_pixel_;
};

}  // namespace evs
