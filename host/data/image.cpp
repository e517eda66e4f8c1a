#include "host/data/image.h"

#include "evs/error.h"
#include "host/data/formats/raster.h"

namespace evs {
namespace {

enum class Format : uint8_t { kNone, kVanHateren, kPng, kJpeg, kTiff, kMatlab };

Format format_of(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension == ".iml" || extension == ".imc") return Format::kVanHateren;
  if (extension == ".png") return Format::kPng;
  if (extension == ".jpg" || extension == ".jpeg") return Format::kJpeg;
  if (extension == ".tif" || extension == ".tiff") return Format::kTiff;
  if (extension == ".mat") return Format::kMatlab;
  return Format::kNone;
}

template <class Read>
auto naming_the_file(const fs::path& path, const Read& read) {
  open_for_reading(path);  // its message names the file already
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError("cannot read " + path.string() + ": " + error.what());
  }
}

}  // namespace

bool has_image_extension(const fs::path& path) { return format_of(path) != Format::kNone; }

std::vector<ImageFile> pages_of(const fs::path& path) {
  if (format_of(path) == Format::kMatlab)
    return naming_the_file(path, [&] { return matlab_pages(path); });
  if (format_of(path) == Format::kTiff)
    return naming_the_file(path, [&] { return tiff_pages(path); });
  return {{path}};
}

Image read_image(const ImageFile& file, Transfer transfer) {
  return naming_the_file(file.path, [&] {
    switch (format_of(file.path)) {
      case Format::kVanHateren:
        return read_van_hateren(file.path);
      case Format::kPng:
        return read_png(file.path, transfer);
      case Format::kJpeg:
        return read_jpeg(file.path, transfer);
      case Format::kMatlab:
        return read_matlab(file, transfer);
      default:
        return read_tiff(file, transfer);
    }
  });
}

}  // namespace evs
