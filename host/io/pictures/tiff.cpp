// Which pictures a TIFF holds, and what their samples mean.

#include <fmt/format.h>

#include <regex>
#include <sstream>

#include "host/io/pictures/decoders.h"
#include "host/io/pictures/tiff_file.h"

namespace evs {
namespace {

struct Page {
  uint64_t directory = 0;  ///< its offset
  int colours = 0;         ///< as colours_of gives them
  int channel = -1;        ///< if each channel of the directory is a grey picture
  int64_t frame = 0;       ///< if more pictures follow the directory's own, with none of theirs
};

/// 0 for what only libtiff can turn into RGB.
int colours_of(const TiffFile& tiff, bool as_formerly) {
  switch (tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC)) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MINISWHITE:
      return 1;
    case PHOTOMETRIC_RGB:
      return 3;
    case PHOTOMETRIC_SEPARATED:
      return tiff.field<uint16_t>(TIFFTAG_INKSET) == INKSET_CMYK && !as_formerly ? 4 : 0;
    default:
      return 0;
  }
}

bool has_alpha(const TiffFile& tiff) {
  uint16_t count = 0;
  const uint16_t* kinds = nullptr;
  TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_EXTRASAMPLES, &count, &kinds);
  return count > 0 && kinds[0] != EXTRASAMPLE_UNSPECIFIED;
}

/// ImageJ, above 4 GB, and tifffile can write a whole stack behind one directory. Its description
/// then gives the number of pictures.
int64_t frames_behind(const TiffFile& tiff) {
  const char* text = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string description = std::string(text != nullptr ? text : "").substr(0, 1000);
  static const std::regex imagej(R"(^ImageJ=[\s\S]*?\bimages=(\d{1,9}))");
  static const std::regex tifffile(R"("shape": \[([\d, ]+)\])");
  std::smatch found;
  if (std::regex_search(description, found, imagej)) return std::stoll(found.str(1));
  if (!description.contains(R"("truncated": true)") ||
      !std::regex_search(description, found, tifffile))
    return 1;
  double values = 1;
  std::istringstream sizes(found.str(1));
  for (double size = 0; sizes >> size; sizes.ignore()) values *= size;
  return static_cast<int64_t>(
      std::min(values / value_count({tiff.height(), tiff.width(), tiff.channels()}), 1e9));
}

/// [frames, height, width, channels]
ArrayView run_of_frames(const fs::path& path, const TiffFile& tiff) {
  if (tiff.field<uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE ||
      TIFFIsTiled(tiff.get()) != 0 || tiff.bits() != 8 * size_of(tiff.element()))
    return {};  // another program has saved one picture of the stack, and kept the description
  const int64_t frames = frames_behind(tiff);
  const SharedBytes data = map_file(path).from(TIFFGetStrileOffset(tiff.get(), 0));
  const double each =
      value_count({tiff.height(), tiff.width(), tiff.channels(), size_of(tiff.element())});
  if (frames < 2 || static_cast<double>(data.bytes.size()) < 2 * each) return {};
  const bool planar = tiff.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const ArrayView all(data, tiff.element(),
                      {frames, planar ? tiff.channels() : 1, tiff.height(), tiff.width(),
                       planar ? 1 : tiff.channels()},
                      Order::kRowMajor, TIFFIsBigEndian(tiff.get()) != 0);
  return all.permuted({0, 2, 3, planar ? 1 : 4});
}

/// Thumbnails and masks are no pages.
std::vector<Page> pages_of(const fs::path& path, bool as_formerly) {
  TiffFile tiff(path);
  std::vector<Page> pages;
  do {
    if ((tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0)
      continue;
    tiff.require_readable();
    const uint64_t directory = TIFFCurrentDirOffset(tiff.get());
    const int colours = colours_of(tiff, as_formerly);
    const bool stacked = !as_formerly && colours == 1 && tiff.channels() > 1 && !has_alpha(tiff);
    for (int channel = 0; channel < (stacked ? tiff.channels() : 1); ++channel)
      pages.push_back({directory, colours, stacked ? channel : -1});
  } while (tiff.next_directory());
  if (pages.empty()) throw InputError("it holds only thumbnails or masks");
  const Page only = pages.front();
  if (pages.size() > 1 || only.colours == 0 || as_formerly) return pages;
  tiff.go_to(only.directory);
  if (frames_behind(tiff) < 2) return pages;
  const ArrayView frames = run_of_frames(path, tiff);
  for (int64_t frame = 1; frames.rank() > 0 && frame < frames.shape()[0]; ++frame)
    pages.push_back({only.directory, only.colours, -1, frame});
  return pages;
}

/// Everything but the samples.
Picture describe_page(const TiffFile& tiff, int colours) {
  Picture picture{.colours = 3, .orientation = tiff.field<uint16_t>(TIFFTAG_ORIENTATION)};
  const char* profile = nullptr;
  if (uint32_t length = 0; TIFFGetField(tiff.get(), TIFFTAG_ICCPROFILE, &length, &profile) != 0)
    picture.tags.profile.assign(profile, length);
  if (colours == 0) return picture;
  const auto format = tiff.field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const bool is_signed = format == SAMPLEFORMAT_INT;
  picture.colours = colours;
  picture.white =
      format == SAMPLEFORMAT_IEEEFP ? 1 : std::exp2(tiff.bits() - (is_signed ? 1 : 0)) - 1;
  picture.inverted = tiff.field<uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISWHITE;
  picture.usually_srgb = picture.colours == 4 || (tiff.bits() <= 8 && !is_signed);
  return picture;
}

Picture read_page(const fs::path& path, const Page& page, UnpackedFiles& unpacked) {
  // libtiff walks through all of a file's directories when it first jumps to one.
  std::shared_ptr<void>& open = unpacked.open_file(path);
  if (!open) open = std::make_shared<TiffFile>(path);
  TiffFile& tiff = *static_cast<TiffFile*>(open.get());
  tiff.go_to(page.directory);
  Picture picture = describe_page(tiff, page.colours);
  const int used = picture.colours + (has_alpha(tiff) ? 1 : 0);
  if (page.colours == 0) {
    picture.samples = tiff.read_rgba();
  } else if (page.channel >= 0) {
    const auto decode = [&] { return std::vector{tiff.read_samples()}; };
    picture.samples = unpacked.get(fmt::format("{}@{}", path.string(), page.directory), 0, decode)
                          .slice(2, page.channel, 1);
  } else {
    if (tiff.channels() < used) fail_as_damaged("it has too few channels for its colours");
    const ArrayView all =
        page.frame > 0 ? run_of_frames(path, tiff).at(0, page.frame) : tiff.read_samples();
    picture.samples = all.slice(2, 0, used);
  }
  return picture;
}

}  // namespace

ImageStack open_tiff(const fs::path& path, bool as_formerly) {
  const std::vector<Page> pages = pages_of(path, as_formerly);
  return {path, static_cast<int>(pages.size()), [path, pages](int page, UnpackedFiles& unpacked) {
            return read_page(path, pages[page], unpacked);
          }};
}

}  // namespace evs
