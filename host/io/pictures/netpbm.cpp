// PBM, PGM, PPM and PAM, in text or binary, of any depth.

#include <fmt/format.h>

#include "host/io/pictures/decoders.h"

// It defines common words as macros, so it comes last.
#include <netpbm/pam.h>

namespace evs {

Picture read_netpbm(const fs::path& path) {
  // If the handler returned, the library would end the process.
  static std::once_flag once;
  std::call_once(once, pm_setusererrormsgfn, [](const char* message) { fail_as_damaged(message); });

  const File file = open_for_reading(path);
  pam header{};
  pnm_readpaminit(file.get(), &header, PAM_STRUCT_SIZE(tuple_type));
  require_picture_size(header.width, header.height);
  if (header.depth > 4)
    throw InputError(
        fmt::format("it has {} channels, which are neither grey nor RGB", header.depth));
  const Handle<void, pm_freerow> owner(static_cast<void*>(pnm_allocpamrow(&header)));
  const std::span row(static_cast<tuple*>(owner.get()), header.width);
  const Shape shape{header.height, header.width, header.depth};
  std::vector<uint16_t> values;
  for (int y = 0; y < header.height; ++y) {
    pnm_readpamrow(&header, row.data());
    for (const tuple pixel : row) {
      for (unsigned channel = 0; channel < header.depth; ++channel)
        values.push_back(pixel[channel]);
    }
  }
  int at_end = 0;
  pnm_nextimage(file.get(), &at_end);
  return {.samples = ArrayView::of(std::move(values), Element::kUint16, shape),
          .colours = header.depth >= 3 ? 3 : 1,
          .white = static_cast<double>(header.maxval),
          .usually_srgb = header.maxval <= 255,
          .has_more = at_end == 0};
}

}  // namespace evs
