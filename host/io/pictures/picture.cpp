#include "host/io/pictures/picture.h"

#include <fmt/format.h>
#include <libexif/exif-data.h>

namespace evs {

void require_picture_size(int64_t width, int64_t height) {
  constexpr int64_t kMostPixels = int64_t{1} << 28;
  if (value_count({width, height}) <= kMostPixels) return;
  throw InputError(
      fmt::format("it has {} x {} pixels, and the limit is {} in all", width, height, kMostPixels));
}

ArrayView upright(const Picture& picture) {
  const int code = picture.orientation;
  ArrayView view = picture.samples;
  if (code < 2 || code > 8) return view;
  if (code == 2 || code == 3 || code >= 7) view = view.flipped(1);
  if (code == 3 || code == 4 || code == 6 || code == 7) view = view.flipped(0);
  return code >= 5 ? view.permuted({1, 0, 2}) : view;
}

int exif_orientation(std::string_view exif) {
  if (exif.empty()) return 1;
  const std::string block = std::string("Exif\0\0", exif.starts_with("Exif") ? 0 : 6).append(exif);
  const Handle<ExifData, exif_data_unref> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()));
  if (!data) return 1;
  const ExifEntry* entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
}

}  // namespace evs
