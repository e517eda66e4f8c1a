#include <stb_image.h>

#include "host/data/formats/decoders.h"

namespace evs {
namespace {

/// stb_image fills a short file up with zeros, so this notes whether it asked for more than there
/// is.
struct Input {
  std::string_view rest;
  bool ran_out = false;
};

const stbi_io_callbacks kCallbacks{
    .read =
        [](void* user, char* target, int size) {
          Input& input = *static_cast<Input*>(user);
          input.ran_out = input.ran_out || input.rest.empty();
          const size_t count = input.rest.copy(target, size);
          input.rest.remove_prefix(count);
          return static_cast<int>(count);
        },
    .skip =
        [](void* user, int size) {
          std::string_view& rest = static_cast<Input*>(user)->rest;
          rest.remove_prefix(std::min<size_t>(size, rest.size()));
        },
    .eof = [](void* user) { return static_cast<Input*>(user)->rest.empty() ? 1 : 0; }};

}  // namespace

Picture read_bmp(const fs::path& path) {
  const SharedBytes file = map_file(path);
  int width = 0;
  int height = 0;
  int channels = 0;
  Input input{file.bytes};
  if (stbi_info_from_callbacks(&kCallbacks, &input, &width, &height, &channels) == 0)
    throw InputError("it is damaged, or is a compressed BMP, which is not read; save it as PNG");
  require_picture_size(width, std::abs(int64_t{height}));
  input = {file.bytes};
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
