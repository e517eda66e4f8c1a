#pragma once

// Which files of a folder are data.

#include <map>

#include "host/data/contents.h"
#include "host/io/file_kind.h"

namespace evs {

struct DataFile {
  fs::path path;
  FileKind kind;
};

/// The files that were not used, by the reason.
class PassedOver {
 public:
  void add(const std::string& reason, const fs::path& file);
  /// A sentence for each reason.
  [[nodiscard]] std::vector<std::string> sentences() const;

 private:
  std::map<std::string, std::pair<int, std::string>> by_reason_;  ///< how many, and the first
};

/// The pictures or the files of arrays in a folder and its sub-folders, in an order that no file
/// system or move of the folder changes. Throws InputError if there are none, or if it is not clear
/// which of the two are meant.
std::vector<DataFile> search_folder(const fs::path& folder, const Reading& reading,
                                    PassedOver& passed);

}  // namespace evs
