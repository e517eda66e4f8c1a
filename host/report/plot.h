#pragma once

// Plots as SVG. Series differ in marker and dash as well as in colour, and the colours are Okabe
// and Ito's, so no reader has to tell two hues apart.

#include <cstdint>
#include <string>
#include <vector>

#include "host/base/shapes.h"

namespace evs {

struct Axis {
  std::string label;
  double low = NAN;  ///< NaN to fit the data
  double high = NAN;
  bool logarithmic = false;
  std::vector<std::string> categories;  ///< the names of x = 0, 1, ..., in the place of numbers
};

enum class Mark : uint8_t {
  kLine,     ///< each path is joined up
  kOutline,  ///< each path is closed and filled
  kPoints,
  kBars,    ///< side by side with the other series' bars
  kRanges,  ///< each path's two ends, drawn over the bar of the series before
  kShaded,  ///< each path is two corners of a box, whose darkness is its weight
};

using Path = std::vector<Point>;

struct Series {
  std::string label;  ///< for the legend; may be empty
  Mark mark = Mark::kLine;
  std::vector<Path> paths;
  std::vector<double> weights;  ///< for kShaded: one a path, from 0 to 1
};

struct Plot {
  std::string title;
  Axis x;
  Axis y;  ///< it runs downwards if low is above high
  std::vector<Series> series;
  bool square = false;
  std::string legend;  ///< a heading for it, or empty
};

/// Pairs up the values, and leaves out those that are not finite.
Path path_of(const std::vector<double>& x, const std::vector<double>& y);

/// Whether it has any point to draw.
bool has_data(const Plot& plot);

/// `stamp` is a warning for the corner, or empty.
std::string to_svg(const Plot& plot, const std::string& stamp);

}  // namespace evs
