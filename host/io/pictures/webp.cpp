#include <webp/demux.h>

#include "host/base/memory.h"
#include "host/io/pictures/decoders.h"

namespace evs {
namespace {

WebPData data_of(const SharedBytes& file) {
  return {reinterpret_cast<const uint8_t*>(file.bytes.data()), file.bytes.size()};
}

std::string chunk(const WebPDemuxer* container, const char* name) {
  WebPChunkIterator found{};
  if (WebPDemuxGetChunk(container, name, 1, &found) == 0) return "";
  const Handle<WebPChunkIterator, WebPDemuxReleaseChunkIterator> owner(&found);
  return {found.chunk.bytes, found.chunk.bytes + found.chunk.size};
}

/// A still picture is an animation of one frame.
std::vector<ArrayView> decode_frames(const fs::path& path, int count, const Shape& shape) {
  require_host_memory(count * value_count(shape), "its frames");
  const SharedBytes file = map_file(path);
  const WebPData data = data_of(file);
  const Handle<WebPAnimDecoder, WebPAnimDecoderDelete> decoder(WebPAnimDecoderNew(&data, nullptr));
  std::vector<ArrayView> frames;
  while (std::cmp_less(frames.size(), count)) {
    uint8_t* rgba = nullptr;
    if (int time = 0; WebPAnimDecoderGetNext(decoder.get(), &rgba, &time) == 0)
      fail_as_damaged("a frame cannot be decoded");
    frames.push_back(
        ArrayView::of(std::vector(rgba, rgba + shape[0] * shape[1] * 4), Element::kUint8, shape));
  }
  return frames;
}

}  // namespace

ImageStack open_webp(const fs::path& path) {
  const SharedBytes file = map_file(path);
  const WebPData data = data_of(file);
  const Handle<WebPDemuxer, WebPDemuxDelete> container(WebPDemux(&data));
  if (!container) fail_as_damaged("its chunks do not fit together");
  const auto feature = [&](WebPFormatFeature name) {
    return int64_t{WebPDemuxGetI(container.get(), name)};
  };
  const Shape shape{feature(WEBP_FF_CANVAS_HEIGHT), feature(WEBP_FF_CANVAS_WIDTH), 4};
  require_picture_size(shape[1], shape[0]);
  const auto count = static_cast<int>(feature(WEBP_FF_FRAME_COUNT));
  const Picture common{.colours = 3,
                       .tags = {chunk(container.get(), "ICCP")},
                       .orientation = exif_orientation(chunk(container.get(), "EXIF"))};
  return {path, count, [=](int page, UnpackedFiles& unpacked) {
            const auto decode = [&] { return decode_frames(path, count, shape); };
            Picture picture = common;
            picture.samples = count == 1 ? decode().front() : unpacked.get(path, page, decode);
            return picture;
          }};
}

}  // namespace evs
