#pragma once

#include <fmt/format.h>

#include <cctype>
#include <string>

#include "evs/data.h"

namespace evs {

inline std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// "[64, 64, 24]"
inline std::string format_shape(const Shape& shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

/// "[count, 3, 16, 16]"
inline std::string format_rows(const InputShape& shape) {
  return format_shape(shape.rows(1)).replace(1, 1, "count");
}

inline std::string capitalized(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

}  // namespace evs
