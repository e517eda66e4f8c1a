#include <stb_image.h>

#include <cstring>

#include "host/io/pictures/decoders.h"

namespace evs {
namespace {

/// stb_image fills a short file up with zeros, so this notes whether it asked for more than there
/// is.
struct StbInput {
  std::string_view rest;
  bool ran_out = false;
};

const stbi_io_callbacks kCallbacks{
    .read =
        [](void* user, char* target, int size) {
          StbInput& input = *static_cast<StbInput*>(user);
          input.ran_out = input.ran_out || input.rest.empty();
          const size_t count = input.rest.copy(target, size);
          input.rest.remove_prefix(count);
          return static_cast<int>(count);
        },
    .skip =
        [](void* user, int size) {
          std::string_view& rest = static_cast<StbInput*>(user)->rest;
          rest.remove_prefix(std::min<size_t>(size, rest.size()));
        },
    .eof = [](void* user) { return static_cast<StbInput*>(user)->rest.empty() ? 1 : 0; }};

/// `per_byte` is how many pixels one of its bytes holds.
void expand_runs(std::string_view rest, int64_t per_byte, int64_t pitch, std::span<char> pixels) {
  const auto take = [&](size_t count) {
    if (rest.size() < count) fail_as_damaged("its pixels end early");
    return reinterpret_cast<const uint8_t*>(std::exchange(rest, rest.substr(count)).data());
  };
  int64_t x = 0;
  int64_t y = 0;
  const auto paint = [&](int count, const uint8_t* bytes, int step) {
    for (int i = 0; i < count && x < pitch && y * pitch < std::ssize(pixels); ++i, ++x) {
      const unsigned both = bytes[i / per_byte * step];
      pixels[y * pitch + x] =
          static_cast<char>(per_byte == 1 ? both : (both >> (4U - i % 2 * 4U)) % 16);
    }
  };
  for (const uint8_t* code = take(2); code[0] != 0 || code[1] != 1; code = take(2)) {
    if (code[0] > 0) {
      paint(code[0], code + 1, 0);
    } else if (code[1] > 2) {
      paint(code[1], take((code[1] + 2 * per_byte - 1) / (2 * per_byte) * 2), 1);
    } else {
      const uint8_t* jump = code[1] == 2 ? take(2) : nullptr;  // or else the row ends
      x = jump != nullptr ? x + jump[0] : 0;
      y += jump != nullptr ? jump[1] : 1;
    }
  }
}

/// ImageMagick packs a BMP that has a palette into runs, which stb_image does not read. This gives
/// the same file with a byte for each pixel, or nothing if it has no runs.
std::string without_runs(std::string_view file) {
  constexpr size_t kHeader = 54;
  if (file.size() < kHeader) return "";
  const auto field = [&](size_t at) {
    int32_t value = 0;
    std::memcpy(&value, &file[at], sizeof value);
    return int64_t{value};
  };
  const int64_t start = field(10);
  const int64_t scheme = field(30);  // 1 for runs of bytes, and 2 for runs of half bytes
  if (field(14) < 40 || (scheme != 1 && scheme != 2)) return "";
  const int64_t pitch = (field(18) + 3) / 4 * 4;
  const int64_t height = field(22);
  require_picture_size(field(18), height);
  if (pitch < 1 || height < 1 || start < int64_t{kHeader} || start > std::ssize(file))
    fail_as_damaged("its header does not fit it");
  std::string plain = std::string(file.substr(0, start)).append(pitch * height, '\0');
  plain[28] = 8;
  plain[30] = 0;

  expand_runs(file.substr(start), scheme, pitch, std::span(plain).subspan(start));
  return plain;
}

}  // namespace

Picture read_bmp(const fs::path& path) {
  const SharedBytes file = map_file(path);
  int width = 0;
  int height = 0;
  int channels = 0;
  const std::string expanded = without_runs(file.bytes);
  const std::string_view plain = expanded.empty() ? file.bytes : expanded;
  StbInput input{plain};
  if (stbi_info_from_callbacks(&kCallbacks, &input, &width, &height, &channels) == 0)
    throw InputError("it is damaged, or a rare kind of BMP; save it as PNG");
  require_picture_size(width, std::abs(int64_t{height}));
  input = {plain};
  const std::shared_ptr<stbi_uc> pixels(
      stbi_load_from_callbacks(&kCallbacks, &input, &width, &height, &channels, 0),
      stbi_image_free);
  if (!pixels || input.ran_out)
    fail_as_damaged(pixels ? "its pixels end early" : stbi_failure_reason());
  const std::string_view bytes(reinterpret_cast<const char*>(pixels.get()),
                               size_t{1} * width * height * channels);
  return {.samples = {{pixels, bytes}, Element::kUint8, {height, width, channels}}, .colours = 3};
}

}  // namespace evs
