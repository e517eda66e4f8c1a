#include <libexif/exif-data.h>

#include <array>
#include <cstdio>

// jpeglib.h needs FILE and size_t declared first.
#include <jerror.h>
#include <jpeglib.h>

#include "evs/error.h"
#include "host/data/formats/raster.h"

namespace evs {
namespace {

int exif_orientation(const fs::path& path) {
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> exif(
      exif_data_new_from_file(path.c_str()), exif_data_unref);
  if (!exif) return 1;
  const ExifEntry* entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  if (entry == nullptr || entry->size < 2) return 1;
  return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

[[noreturn]] void fail(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  throw InputError(message.data());
}

/// libjpeg only warns of missing data, and fills the rest of the picture with grey.
void fail_if_data_is_lost(j_common_ptr jpeg, int /*level*/) {
  const int code = jpeg->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
      code == JWRN_MUST_RESYNC) {
    fail(jpeg);
  }
}

}  // namespace

Image read_jpeg(const fs::path& path, Transfer transfer) {
  const File file = open_for_reading(path);
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = fail;
  errors.emit_message = fail_if_data_is_lost;
  jpeg_create_decompress(&jpeg);
  const std::unique_ptr<jpeg_decompress_struct, decltype(&jpeg_destroy_decompress)> owner(
      &jpeg, jpeg_destroy_decompress);

  jpeg_stdio_src(&jpeg, file.get());
  jpeg_read_header(&jpeg, TRUE);
  if (jpeg.num_components == 4) throw InputError("it is CMYK; save it as RGB or grey");
  Raster raster(
      {jpeg.image_width, jpeg.image_height, 8, jpeg.num_components == 3, exif_orientation(path)},
      transfer);
  jpeg_start_decompress(&jpeg);
  std::vector<uint8_t> samples(size_t{jpeg.output_width} * jpeg.output_components);
  for (int64_t y = 0; std::cmp_less(y, jpeg.output_height); ++y) {
    JSAMPROW row = samples.data();
    jpeg_read_scanlines(&jpeg, &row, 1);
    raster.add_row(y, samples.data(), jpeg.output_components, 255);
  }
  return raster.finish();
}

}  // namespace evs
