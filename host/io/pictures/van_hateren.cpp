#include <fmt/format.h>

#include "host/io/pictures/decoders.h"

namespace evs {

Picture read_van_hateren(const fs::path& path) {
  constexpr int kWidth = 1536;
  constexpr int kHeight = 1024;
  constexpr int kBorder = 2;  // holds filler, and the set's author advises dropping it
  constexpr size_t kBytes = size_t{2} * kWidth * kHeight;

  const SharedBytes file = map_file(path);
  if (const size_t size = file.bytes.size(); size != kBytes) {
    throw InputError(fmt::format("it is {}: it has {} bytes, and a van Hateren image has {}",
                                 size < kBytes ? "cut off" : "too long", size, kBytes));
  }
  const ArrayView all(file, Element::kUint16, {kHeight, kWidth, 1}, Order::kRowMajor,
                      /*big_endian=*/true);
  return {.samples =
              all.slice(0, kBorder, kHeight - 2 * kBorder).slice(1, kBorder, kWidth - 2 * kBorder),
          .white = 1,
          .calibrated = true};
}

}  // namespace evs
