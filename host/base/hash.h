#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace evs {

template <class Range>
std::string_view bytes_of(const Range& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])};
}

/// 16 hexadecimal digits of XXH3, chained over the parts. It detects accidents, not tampering.
std::string hash_of(const std::vector<std::string_view>& parts);

}  // namespace evs
