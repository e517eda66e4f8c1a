#pragma once

// The pictures of one file, or of one variable in it. Opening a stack decodes nothing.

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "host/io/file_kind.h"
#include "host/io/pictures/picture.h"

namespace evs {

/// Many files can only be unpacked whole. This keeps the last few, so that each is unpacked once
/// and not once for each page.
class UnpackedFiles {
 public:
  using Arrays = std::vector<ArrayView>;
  /// One of the arrays that unpack() gives. The key names what it unpacks.
  ArrayView get(const std::string& key, size_t index, const std::function<Arrays()>& unpack);

  /// A place for this thread to keep one file open between pages. It is emptied for another file.
  std::shared_ptr<void>& open_file(const fs::path& path);

 private:
  struct Entry {
    std::string key;
    Arrays arrays;
    double bytes = 0;
  };
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::map<std::thread::id, std::pair<fs::path, std::shared_ptr<void>>> open_;
};

struct ImageStack {
  fs::path path;
  int count = 1;
  /// It may be called from several threads. It throws InputError, with the cause alone.
  std::function<Picture(int page, UnpackedFiles&)> read;
};

/// Throws InputError, with the cause alone. Version 0.1.0 took one picture from each of a TIFF's
/// directories.
ImageStack open_pictures(const fs::path& path, FileKind kind, bool as_formerly);

}  // namespace evs
