#pragma once

// Each format's own library decodes it. These throw InputError, with the cause alone.

#include "host/io/pictures/image_stack.h"

namespace evs {

Picture read_png(const fs::path& path);
Picture read_jpeg(const fs::path& path);
Picture read_netpbm(const fs::path& path);
Picture read_bmp(const fs::path& path);
Picture read_van_hateren(const fs::path& path);

ImageStack open_tiff(const fs::path& path, bool as_formerly);
ImageStack open_gif(const fs::path& path);
ImageStack open_webp(const fs::path& path);

[[noreturn]] inline void fail_as_damaged(const std::string& detail) {
  throw InputError("it is damaged or cut off: " + detail);
}

}  // namespace evs
