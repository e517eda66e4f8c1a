#include "host/io/file_kind.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace evs {
namespace {

using namespace std::string_view_literals;
using enum FileKind;

struct Format {
  FileKind kind;
  const char* name;
  std::string_view extensions;
  std::vector<std::string_view> signatures;  ///< first bytes, where ? stands for any
};

const std::vector<Format>& formats() {
  static const std::vector<Format> all{
      {kPng, "PNG", ".png ", {"\x89PNG"}},
      {kJpeg, "JPEG", ".jpg .jpeg .jpe .jfif ", {"\xFF\xD8\xFF"}},
      {kTiff, "TIFF", ".tif .tiff .btf ", {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}},
      {kNetpbm, "Netpbm", ".pbm .pgm .ppm .pnm .pam ", {"P1", "P2", "P3", "P4", "P5", "P6", "P7"}},
      {kBmp, "BMP", ".bmp .dib ", {"BM"}},
      {kWebp, "WebP", ".webp ", {"RIFF????WEBP"}},
      {kGif, "GIF", ".gif ", {"GIF8"}},
      {kVanHateren, "van Hateren", ".iml .imc ", {}},
      {kNpy, ".npy", ".npy ", {"\x93NUMPY"}},
      {kNpz, ".npz", ".npz ", {"PK\3\4", "PK\5\6"}},
      {kMatlab, "MATLAB", ".mat ", {"MATLAB 5"}},
      {kHdf5, "HDF5", ".h5 .hdf5 ", {"\x89HDF", "MATLAB 7.3"}},
      {kSafetensors, "safetensors", ".safetensors ", {"????\0\0\0\0{"sv}},
      {kOtherPicture,
       "picture",
       ".heic .heif .avif .jxl .jp2 .j2k .exr .hdr .pfm .psd .tga .pcx .fits .dcm .dng .cr2 .cr3 "
       ".nef .arw .raf .orf .rw2 ",
       {"????ftyphei", "????ftypmif1", "????ftypavi", "????jP  ", "????JXL ", "\xFF\x0A", "8BPS"}},
      {kVideo,
       "video",
       ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .wmv .mts .ogv .y4m ",
       {"????ftyp", "RIFF????AVI ", "\x1A\x45\xDF\xA3"}},
      {kPickle, "pickle", ".pkl .pickle .p ", {"\x80\2", "\x80\3", "\x80\4", "\x80\5"}},
      {kTorch, "PyTorch", ".pt .pth .ckpt ", {}}};
  return all;
}

std::string first_bytes(const fs::path& path) {
  std::string bytes(128, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), open_for_reading(path).get()));
  return bytes;
}

bool begins_with(std::string_view bytes, std::string_view signature) {
  return std::ranges::equal(bytes.substr(0, signature.size()), signature,
                            [](char byte, char wanted) { return wanted == '?' || byte == wanted; });
}

std::string why_unknown(const fs::path& path) {
  const std::string bytes = first_bytes(path);
  if (bytes.empty()) return "it is empty";
  if (bytes.starts_with("version https://git-lfs"))
    return "it is only a pointer to a file in Git LFS; `git lfs pull` fetches the file itself";
  if (bytes.starts_with("# Created by Octave"))
    return "it is in Octave's text format; save it with `save -v7`";
  if (bytes.starts_with('<'))
    return "it is a web page or other markup, as a failed download leaves";
  if (const FileKind promised = kind_by_name(path); promised != kUnknown) {
    return fmt::format(
        "its name says {}, but it holds neither that nor anything else that can be read",
        name_of(promised));
  }
  return "it is not a picture (PNG, JPEG, TIFF, PGM, PPM, BMP, WebP, GIF, .iml or .imc) or a file "
         "of arrays (.npy, .npz, .mat, .h5 or .safetensors)";
}

}  // namespace

const char* name_of(FileKind kind) {
  return kind == kUnknown ? "unknown" : std::ranges::find(formats(), kind, &Format::kind)->name;
}

FileKind kind_by_name(const fs::path& path) {
  const std::string extension = extension_of(path);
  for (const Format& format : formats()) {
    if (!extension.empty() && format.extensions.contains(extension + " ")) return format.kind;
  }
  return kUnknown;
}

FileKind kind_of_file(const fs::path& path) {
  const std::string bytes = first_bytes(path);
  const FileKind named = kind_by_name(path);
  // The first has no header, and a camera's raw file is a TIFF whose first page is a thumbnail.
  if (named == kVanHateren || named == kOtherPicture) return named;
  if (named == kSafetensors && begins_with(bytes, "????????{")) return named;
  for (const Format& format : formats()) {
    if (std::ranges::none_of(format.signatures, [&](auto one) { return begins_with(bytes, one); }))
      continue;
    const bool pickled = format.kind == kNpz || format.kind == kPickle;
    return pickled && (named == kTorch || bytes.contains("data.pkl")) ? kTorch : format.kind;
  }
  // MATLAB's oldest format has no signature, and its next and HDF5 may begin with any text.
  const bool binary = bytes.contains('\0');
  return ((named == kMatlab || named == kHdf5) && binary) || named > kOtherPicture ? named
                                                                                   : kUnknown;
}

std::string why_unreadable(const fs::path& path, FileKind kind) {
  const std::string file = shell_word(path);
  switch (kind) {
    case kVideo:
      return fmt::format(
          "it is a video. Unpack it, and give the folder: mkdir frames && ffmpeg -i {} "
          "frames/frame%d.png",
          file);
    case kOtherPicture:
      return "its format is not read. Save it as PNG or TIFF, with ImageMagick or, for a camera's "
             "raw file, with `dcraw -4 -T`";
    case kPickle:
      return fmt::format(
          "it is a pickle, which only Python can open. If you trust it, convert it: python -c "
          "\"import sys, pickle, numpy; x = pickle.load(open(sys.argv[1], 'rb')); "
          "numpy.savez('converted.npz', **(x if isinstance(x, dict) else dict(array=x)))\" {}",
          file);
    case kTorch:
      return fmt::format(
          "it is PyTorch's pickle, which only Python can open. Convert it: python -c "
          "\"import sys, torch, numpy; x = torch.load(sys.argv[1], 'cpu'); "
          "x = x.get('state_dict', x) if isinstance(x, dict) else dict(array=x); "
          "numpy.savez('converted.npz', **{{k: v.detach().float() for k, v in x.items() if "
          "torch.is_tensor(v)}})\" {}",
          file);
    case kUnknown:
      return why_unknown(path);
    default:
      return fmt::format(
          "it is a {} file, and not one of arrays (.npy, .npz, .mat, .h5 or .safetensors)",
          name_of(kind));
  }
}

}  // namespace evs
