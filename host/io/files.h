#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evs/error.h"
#include "host/base/hash.h"

namespace evs {

namespace fs = std::filesystem;

template <auto kRelease>
struct Releaser {
  void operator()(auto* object) const { kRelease(object); }
};
/// Owns an object of a C library.
template <class T, auto kRelease>
using Handle = std::unique_ptr<T, Releaser<kRelease>>;
using File = Handle<std::FILE, std::fclose>;

/// Bytes, and whatever keeps them alive.
struct SharedBytes {
  std::shared_ptr<const void> owner;
  std::string_view bytes;

  [[nodiscard]] SharedBytes from(size_t offset) const {
    return {owner, bytes.substr(std::min(offset, bytes.size()))};
  }
};

/// These throw InputError, with the path and the system's reason.
File open_for_reading(const fs::path& path);
std::string read_file(const fs::path& path);
/// Only the parts that are looked at are read.
SharedBytes map_file(const fs::path& path);
/// For a file that another machine may replace meanwhile, which would break a mapping.
SharedBytes copy_of_file(const fs::path& path);
void make_writable_folder(const fs::path& path);

/// Calls read(), and puts the file's name before the cause of any InputError.
template <class Read>
auto naming_the_file(const fs::path& path, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    const std::string start = "cannot read " + path.string() + ": ";
    if (std::string_view(error.what()).starts_with(start)) throw;
    throw InputError(start + error.what());
  }
}

/// Throws InputError if the output folder has any of these, since they would be replaced.
void require_absent(const fs::path& folder, const std::vector<std::string>& names);

/// Replaces a file atomically: after a crash or a full disk it is the old one or the new one.
class FileWriter {
 public:
  explicit FileWriter(fs::path path);
  /// Unless it was finished, it leaves nothing behind.
  ~FileWriter();
  FileWriter(const FileWriter&) = delete;
  FileWriter& operator=(const FileWriter&) = delete;

  void add(std::string_view bytes);
  void finish();

 private:
  void require(bool succeeded) const;

  fs::path path_;
  fs::path partial_;
  File file_;
};

void write_file(const fs::path& path, const std::vector<std::string_view>& parts);
inline void write_file(const fs::path& path, std::string_view content) {
  write_file(path, std::vector{content});
}

/// In lower case, with its dot.
std::string extension_of(const fs::path& path);

/// Whether a name fits any of a list of shell patterns, such as "*.png,*.jpg".
bool matches(const std::string& name, const std::string& patterns);

/// The text as one word of a shell command, quoted if it must be.
std::string shell_word(const std::string& text);

class FolderInUse : public InputError {
 public:
  using InputError::InputError;
};

/// Keeps other processes out of a folder. The system releases it however this process ends. On a
/// file system without locks, such as some Lustre mounts, taking one always succeeds.
class FolderLock {
 public:
  /// Throws FolderInUse if the folder is taken.
  static FolderLock take(const fs::path& folder);
  static std::optional<FolderLock> try_take(const fs::path& folder);
  static FolderLock wait_for(const fs::path& folder);

  /// Keeps nobody out, but lets others see that a process is at work in the folder.
  static FolderLock attend(const fs::path& folder);
  static bool is_attended(const fs::path& folder);

  [[nodiscard]] bool enforced() const { return enforced_; }

 private:
  FolderLock(const fs::path& folder, const char* name);
  bool lock(int operation);

  File file_;
  bool enforced_ = true;
};

}  // namespace evs
