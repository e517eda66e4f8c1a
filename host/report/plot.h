#pragma once

// Plots as SVG. Series differ in marker and dash as well as in colour, and the colours are Okabe
// and Ito's, so no reader has to tell two hues apart.

#include <cstdint>
#include <string>
#include <vector>

#include "host/base/shapes.h"
#include "host/base/statistics.h"

namespace evs {

struct Axis {
  std::string label;
  double low = NAN;  ///< NaN to fit the data
  double high = NAN;
  bool logarithmic = false;
  std::vector<std::string> categories;  ///< the names of x = 0, 1, ..., with any line breaks
};

enum class Mark : uint8_t {
  kLine,     ///< each path is joined up
  kOutline,  ///< each path is closed and filled
  kPoints,
  kBars,    ///< side by side with the other series' bars
  kRanges,  ///< each path's two ends, drawn over the bar of the series before
  kShaded,  ///< each path is two corners of a box, whose darkness is its weight
  kLevels,  ///< a stroke across the category at each point
  kDots,    ///< small points in the colour of the series before
  kCells,   ///< as kShaded, but they are the plot's data, and each has a text
  kTexts,   ///< each text stands on its path's one point, in the place of the last series of bars
};

using Path = std::vector<Point>;

struct Series {
  std::string label;  ///< for the legend; may be empty
  Mark mark = Mark::kLine;
  std::vector<Path> paths;
  std::vector<double> weights;  ///< for kShaded and kCells: one a path, from 0 to 1
  std::vector<std::string> texts;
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

/// A histogram in grey, to lie behind the plot's own data.
Series backdrop(const std::string& label, const Bins& bins, const Values& shares);

/// Bars, one at each of the plot's categories. An undefined value is marked, so that it does not
/// look like zero.
void add_bars(Plot& plot, const std::string& label, const Values& heights);

/// Whether it has any point to draw.
bool has_data(const Plot& plot);

/// `stamp` is a warning for the corner, or empty.
std::string to_svg(const Plot& plot, const std::string& stamp);

}  // namespace evs
