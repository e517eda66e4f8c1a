#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace evs {

/// 16 hexadecimal digits of XXH3, chained over the parts. It detects accidents, not tampering.
std::string hash_of(const std::vector<std::string_view>& parts);

}  // namespace evs
