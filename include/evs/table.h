#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace evs {

/// Figures by name, in the order in which they are shown. NaN is "not defined".
using Measurements = std::vector<std::pair<std::string, double>>;

/// The figure of that name, or NaN.
inline double measurement(const Measurements& measurements, const std::string& name) {
  const auto found = std::ranges::find(measurements, name, &Measurements::value_type::first);
  return found == measurements.end() ? NAN : found->second;
}

/// A number, or text. NaN is "not defined".
using Cell = std::variant<double, std::string>;

struct Table {
  std::vector<std::string> columns;
  std::vector<std::vector<Cell>> rows;
};

}  // namespace evs
