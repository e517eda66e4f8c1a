// NumPy's .npz: a zip archive of .npy files.

#include <zip.h>

#include <mutex>

#include "host/base/memory.h"
#include "host/io/arrays/readers.h"
#include "host/io/npy.h"

namespace evs {
namespace {

struct Archive {
  explicit Archive(const fs::path& path) : zip(zip_open(path.c_str(), ZIP_RDONLY, nullptr)) {
    if (!zip) throw InputError("it is damaged or cut off: its table of contents cannot be read");
  }
  Handle<zip_t, zip_discard> zip;
  std::mutex mutex;
};

enum class Extent : uint8_t { kStart, kWhole };

SharedBytes unpack(Archive& open, uint64_t index, uint64_t most, Extent extent) {
  const std::scoped_lock lock(open.mutex);
  zip_t* archive = open.zip.get();
  require_host_memory(static_cast<double>(most), "its array");
  const auto bytes = std::make_shared<std::string>(most, '\0');
  const Handle<zip_file_t, zip_fclose> member(zip_fopen_index(archive, index, 0));
  if (!member) throw InputError(std::string("it is damaged: ") + zip_strerror(archive));
  const int64_t size = zip_fread(member.get(), bytes->data(), bytes->size());
  // The checksum is tested by a read past the end.
  if (char next = 0;
      size < 0 || (extent == Extent::kWhole && zip_fread(member.get(), &next, 1) != 0))
    throw InputError("it is damaged: an array does not match its checksum");
  return {bytes, std::string_view(*bytes).substr(0, size)};
}

}  // namespace

std::vector<Variable> npz_variables(const fs::path& path) {
  constexpr uint64_t kRoomForHeader = 4096;
  const auto archive = std::make_shared<Archive>(path);
  const auto kept =
      std::cmp_greater(zip_get_num_entries(archive->zip.get(), 0), kFewArrays) ? archive : nullptr;
  std::vector<Variable> variables;
  zip_stat_t entry{};
  for (uint64_t index = 0; zip_stat_index(archive->zip.get(), index, 0, &entry) == 0; ++index) {
    std::string_view name = entry.name;
    if (!name.ends_with(".npy")) continue;
    name.remove_suffix(4);
    const NpyHeader header =
        parse_npy_header(unpack(*archive, index, kRoomForHeader, Extent::kStart).bytes);
    variables.push_back({.name = std::string(name),
                         .shapes = {header.shape},
                         .flaw = header.flaw,
                         .load = [path, kept, index, header, size = entry.size] {
                           const auto open = kept ? kept : std::make_shared<Archive>(path);
                           return std::vector{
                               header.view(unpack(*open, index, size, Extent::kWhole))};
                         }});
  }
  return variables;
}

}  // namespace evs
