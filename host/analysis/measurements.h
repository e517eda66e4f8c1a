#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

namespace evs {

/// Headline figures by name, in the order in which they are shown. NaN is "not defined".
using Measurements = std::vector<std::pair<std::string, double>>;

/// The figure of that name, or NaN.
inline double measurement(const Measurements& measurements, const std::string& name) {
  const auto found = std::ranges::find(measurements, name, &Measurements::value_type::first);
  return found == measurements.end() ? NAN : found->second;
}

}  // namespace evs
