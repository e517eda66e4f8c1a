#pragma once

// What a file is. Its first bytes decide, since names are often wrong.

#include "host/io/files.h"

namespace evs {

enum class FileKind : uint8_t {
  kUnknown,
  kPng,
  kJpeg,
  kTiff,
  kNetpbm,
  kBmp,
  kWebp,
  kGif,
  kVanHateren,  // pictures
  kNpy,
  kNpz,
  kMatlab,
  kHdf5,
  kSafetensors,  // arrays
  kOtherPicture,
  kVideo,
  kPickle,
  kTorch  // known, and not read
};

inline bool is_picture(FileKind kind) {
  return kind >= FileKind::kPng && kind <= FileKind::kVanHateren;
}
inline bool holds_arrays(FileKind kind) {
  return kind >= FileKind::kNpy && kind <= FileKind::kSafetensors;
}

/// "PNG", "MATLAB", ...
const char* name_of(FileKind kind);

/// What the extension promises. It does not open the file.
FileKind kind_by_name(const fs::path& path);
/// Throws InputError if the file cannot be opened.
FileKind kind_of_file(const fs::path& path);

/// Why a file of this kind is not read, and how to make one that is.
std::string why_unreadable(const fs::path& path, FileKind kind);

}  // namespace evs
