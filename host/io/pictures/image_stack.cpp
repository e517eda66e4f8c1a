#include "host/io/pictures/image_stack.h"

#include "host/base/memory.h"
#include "host/io/pictures/decoders.h"

namespace evs {

ArrayView UnpackedFiles::get(const std::string& key, size_t index,
                             const std::function<Arrays()>& unpack) {
  constexpr size_t kMostKept = 8;  // as many as there are threads that read
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found != entries_.end()) return found->arrays.at(index);

  const auto add = [](double sum, const Entry& entry) { return sum + entry.bytes; };
  while (entries_.size() >= kMostKept ||
         std::accumulate(entries_.begin(), entries_.end(), 0.0, add) > host_memory() / 8)
    entries_.pop_front();
  Entry& entry = entries_.emplace_back(Entry{key, unpack()});
  for (const ArrayView& array : entry.arrays)
    entry.bytes += value_count(array.shape()) * static_cast<double>(size_of(array.element()));
  return entry.arrays.at(index);
}

std::shared_ptr<void>& UnpackedFiles::open_file(const fs::path& path) {
  const std::scoped_lock lock(mutex_);
  auto& [held, file] = open_[std::this_thread::get_id()];
  if (std::exchange(held, path) != path) file.reset();
  return file;
}

ImageStack open_pictures(const fs::path& path, FileKind kind, bool as_formerly) {
  const auto single = [&](Picture (*read)(const fs::path&)) {
    return ImageStack{path, 1,
                      [path, read](int /*page*/, UnpackedFiles& /*none*/) { return read(path); }};
  };
  switch (kind) {
    case FileKind::kPng:
      return single(read_png);
    case FileKind::kJpeg:
      return single(read_jpeg);
    case FileKind::kNetpbm:
      return single(read_netpbm);
    case FileKind::kBmp:
      return single(read_bmp);
    case FileKind::kVanHateren:
      return single(read_van_hateren);
    case FileKind::kTiff:
      return open_tiff(path, as_formerly);
    case FileKind::kGif:
      return open_gif(path);
    case FileKind::kWebp:
      return open_webp(path);
    default:
      throw InputError(why_unreadable(path, kind));
  }
}

}  // namespace evs
