#include <fmt/format.h>

#include "evs/error.h"
#include "host/data/formats/raster.h"

namespace evs {

Image read_van_hateren(const fs::path& path) {
  constexpr int kWidth = 1536;
  constexpr int kHeight = 1024;
  constexpr int kBorder = 2;  // holds filler, and the set's author advises dropping it
  constexpr size_t kBytes = size_t{2} * kWidth * kHeight;

  const File file = open_for_reading(path);
  const uintmax_t size = fs::file_size(path);
  std::vector<uint16_t> big_endian(kBytes / 2);
  if (size != kBytes || std::fread(big_endian.data(), kBytes, 1, file.get()) != 1) {
    throw InputError(fmt::format("it is {}: it has {} bytes, and a van Hateren image has {}",
                                 size < kBytes ? "cut off" : "too long", size, kBytes));
  }
  Array luminance({kHeight - 2 * kBorder, kWidth - 2 * kBorder});
  for (int y = 0; y < luminance.rows(); ++y) {
    const uint16_t* stored = &big_endian[(y + kBorder) * kWidth + kBorder];
    std::transform(stored, stored + luminance.cols(), luminance.row(y).begin(),
                   [](uint16_t value) { return __builtin_bswap16(value); });
  }
  return {std::move(luminance), false};
}

}  // namespace evs
