#include <algorithm>
#include <vector>

#include "kernels/cpu/kernels.h"

namespace evs::cpu {

void run(const Shuffle& op, ThreadTeam& team) {
  team.for_each(op.models, [&](int model) {
    const RandomKey key{op.seeds[model], static_cast<uint64_t>(op.epoch), Site::kOrder};
    // With the index below the key, a plain sort is the stable one.
    std::vector<uint64_t> entries(op.count);
    for (int first = 0; first < op.count; first += kQuad) {
      const auto words = philox(key, first / kQuad);
      for (int i = first; i < std::min(first + kQuad, op.count); ++i) {
        entries[i] = uint64_t{words[i - first]} << 32U | static_cast<uint32_t>(i);
      }
    }
    std::ranges::sort(entries);
    std::ranges::transform(entries, op.order + int64_t{model} * op.count, low_word);
  });
}

}  // namespace evs::cpu
