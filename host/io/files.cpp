#include "host/io/files.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <sstream>
#include <system_error>

#include "evs/error.h"
#include "host/base/text.h"

namespace evs {
namespace {

constexpr const char* kLockFile = ".lock";
constexpr const char* kAttendanceFile = ".attended";

std::string failure(std::string_view action, const fs::path& path, int code = errno) {
  return fmt::format("cannot {} {}: {}", action, path.string(),
                     std::generic_category().message(code));
}

}  // namespace

File open_for_reading(const fs::path& path) {
  File file(std::fopen(path.c_str(), "rbe"));
  if (!file) throw InputError(failure("read", path));
  if (fs::is_directory(path)) throw InputError(failure("read", path, EISDIR));
  return file;
}

std::string read_file(const fs::path& path) {
  const File file = open_for_reading(path);
  std::string content;
  std::array<char, 65536> block{};
  while (std::feof(file.get()) == 0) {
    content.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) throw InputError(failure("read", path));
  }
  return content;
}

SharedBytes map_file(const fs::path& path) {
  const File file = open_for_reading(path);
  const off_t size = lseek(fileno(file.get()), 0, SEEK_END);
  if (size == 0) return {};
  void* first =
      size < 0 ? MAP_FAILED : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0);
  if (first == MAP_FAILED) throw InputError(failure("read", path));
  return {std::shared_ptr<void>(first, [size](void* start) { munmap(start, size); }),
          {static_cast<const char*>(first), static_cast<size_t>(size)}};
}

SharedBytes copy_of_file(const fs::path& path) {
  const auto bytes = std::make_shared<const std::string>(read_file(path));
  return {bytes, *bytes};
}

void make_writable_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw InputError(failure("write to", path, error.value()));
  if (access(path.c_str(), W_OK | X_OK) != 0) throw InputError(failure("write to", path));
}

void require_absent(const fs::path& folder, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    std::error_code unreachable;
    if (fs::exists(folder / name, unreachable))
      throw InputError(
          fmt::format("{} already holds {}: choose another --out", folder.string(), name));
  }
}

// The name is fixed, so the next write clears up after a process that was killed.
FileWriter::FileWriter(fs::path path)
    : path_(std::move(path)),
      partial_(path_.parent_path() / ("." + path_.filename().string() + ".partial")),
      file_(std::fopen(partial_.c_str(), "wbe")) {
  require(file_ != nullptr);
}

FileWriter::~FileWriter() {
  if (file_) std::remove(partial_.c_str());
}

void FileWriter::require(bool succeeded) const {
  if (!succeeded) throw std::runtime_error(failure("write", path_));
}

void FileWriter::add(std::string_view bytes) {
  require(bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1);
}

void FileWriter::finish() {
  require(std::fflush(file_.get()) == 0 && fsync(fileno(file_.get())) == 0 &&
          std::rename(partial_.c_str(), path_.c_str()) == 0);
  file_.reset();
}

void write_file(const fs::path& path, const std::vector<std::string_view>& parts) {
  FileWriter file(path);
  for (const std::string_view part : parts) file.add(part);
  file.finish();
}

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

bool matches(const std::string& name, const std::string& patterns) {
  std::istringstream list(patterns);
  for (std::string pattern; std::getline(list >> std::ws, pattern, ',');) {
    if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0) return true;
  }
  return false;
}

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-+,:@").contains(static_cast<char>(c));
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

FolderLock::FolderLock(const fs::path& folder, const char* name)
    : file_(std::fopen((folder / name).c_str(), "a+e")) {
  if (!file_) throw InputError(failure("write to", folder));
}

bool FolderLock::lock(int operation) {
  while (flock(fileno(file_.get()), operation) != 0) {
    if (errno == EWOULDBLOCK) return false;
    if (errno == EINTR) continue;
    if (errno != ENOSYS && errno != ENOLCK && errno != EOPNOTSUPP)
      throw std::system_error(errno, std::generic_category(), "cannot lock the output folder");
    enforced_ = false;
    break;
  }
  return true;
}

std::optional<FolderLock> FolderLock::try_take(const fs::path& folder) {
  FolderLock held(folder, kLockFile);
  if (!held.lock(LOCK_EX | LOCK_NB)) return std::nullopt;
  return held;
}

FolderLock FolderLock::take(const fs::path& folder) {
  if (auto held = try_take(folder)) return std::move(*held);
  throw FolderInUse(fmt::format("{} is in use by another evs_cuda process", folder.string()));
}

FolderLock FolderLock::wait_for(const fs::path& folder) {
  FolderLock held(folder, kLockFile);
  held.lock(LOCK_EX);
  return held;
}

FolderLock FolderLock::attend(const fs::path& folder) {
  FolderLock held(folder, kAttendanceFile);
  held.lock(LOCK_SH);
  return held;
}

bool FolderLock::is_attended(const fs::path& folder) {
  return fs::exists(folder / kAttendanceFile) &&
         !FolderLock(folder, kAttendanceFile).lock(LOCK_EX | LOCK_NB);
}

}  // namespace evs
