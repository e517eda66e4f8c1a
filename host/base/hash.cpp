#include "host/base/hash.h"

#include <fmt/format.h>
#include <xxhash.h>

namespace evs {

std::string hash_of(const std::vector<std::string_view>& parts) {
  XXH64_hash_t hash = 0;
  for (const auto part : parts) hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
  return fmt::format("{:016x}", hash);
}

}  // namespace evs
