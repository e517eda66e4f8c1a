#include <array>
#include <cstdio>

// jpeglib.h needs FILE and size_t declared first.
#include <jerror.h>
#include <jpeglib.h>

#include "host/io/pictures/decoders.h"

namespace evs {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;
constexpr int kProfileMarker = JPEG_APP0 + 2;

[[noreturn]] void fail(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  const int code = jpeg->err->msg_code;
  if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
    throw InputError("a lossless or 12-bit JPEG is not read; save it as PNG or TIFF");
  fail_as_damaged(message.data());
}

/// libjpeg only warns of missing data, and fills the rest of the picture with grey.
void fail_if_data_is_lost(j_common_ptr jpeg, int /*level*/) {
  const int code = jpeg->err->msg_code;
  if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
      code == JWRN_MUST_RESYNC) {
    fail(jpeg);
  }
}

int orientation_of(const jpeg_decompress_struct& jpeg) {
  for (const auto* marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view block(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (marker->marker == kExifMarker && block.starts_with("Exif")) return exif_orientation(block);
  }
  return 1;
}

std::string profile_of(jpeg_decompress_struct& jpeg) {
  JOCTET* bytes = nullptr;
  unsigned length = 0;
  if (jpeg_read_icc_profile(&jpeg, &bytes, &length) == 0) return "";
  const Handle<JOCTET, std::free> owner(bytes);
  return {bytes, bytes + length};
}

}  // namespace

Picture read_jpeg(const fs::path& path) {
  const File file = open_for_reading(path);
  jpeg_error_mgr errors{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&errors);
  errors.error_exit = fail;
  errors.emit_message = fail_if_data_is_lost;
  jpeg_create_decompress(&jpeg);
  const Handle<jpeg_decompress_struct, jpeg_destroy_decompress> owner(&jpeg);

  jpeg_stdio_src(&jpeg, file.get());
  for (const int marker : {kExifMarker, kProfileMarker}) jpeg_save_markers(&jpeg, marker, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  require_picture_size(jpeg.image_width, jpeg.image_height);
  Picture picture{.colours = jpeg.num_components >= 3 ? std::min(jpeg.num_components, 4) : 1,
                  .inverted = jpeg.num_components == 4 && jpeg.saw_Adobe_marker != 0,
                  .tags = {profile_of(jpeg)},
                  .orientation = orientation_of(jpeg)};
  jpeg_start_decompress(&jpeg);
  const size_t pitch = size_t{jpeg.output_width} * jpeg.output_components;
  std::vector<uint8_t> bytes(pitch * jpeg.output_height);
  for (size_t y = 0; y < jpeg.output_height; ++y) {
    JSAMPROW row = &bytes[y * pitch];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  picture.samples = ArrayView::of(std::move(bytes), Element::kUint8,
                                  {jpeg.output_height, jpeg.output_width, jpeg.output_components});
  return picture;
}

}  // namespace evs
