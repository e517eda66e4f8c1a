#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evs/error.h"

namespace evs {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

/// These throw InputError, with the path and the system's reason.
File open_for_reading(const fs::path& path);
std::string read_file(const fs::path& path);
void make_writable_folder(const fs::path& path);

/// Throws InputError if the output folder has any of these, since they would be replaced.
void require_absent(const fs::path& folder, const std::vector<std::string>& names);

/// Replaces the file atomically: after a crash or a full disk it is the old one or the new one.
void write_file(const fs::path& path, const std::vector<std::string_view>& parts);
inline void write_file(const fs::path& path, std::string_view content) {
  write_file(path, std::vector{content});
}

/// In lower case, with its dot.
std::string extension_of(const fs::path& path);

template <class T>
std::string_view bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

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
