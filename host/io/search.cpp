#include "host/io/search.h"

#include <fmt/format.h>

#include <set>

#include "host/io/image_arrays.h"

namespace evs {
namespace {

/// What this program wrote beside a run, a sweep or an analysis is no data.
bool is_our_output(const fs::path& path) {
  static const std::set<fs::path> names{"figures", "fields", "probes", "snapshots",
                                        "sample_patches.npy"};
  if (!names.contains((fs::is_directory(path) ? fs::canonical(path) : path).filename()))
    return false;
  const fs::path parent = fs::is_directory(path) ? path / ".." : path.parent_path();
  const auto beside = [&](const char* name) { return fs::exists(parent / name); };
  return (beside(".lock") || beside("report.html")) &&
         (beside("summary.json") || beside("analysis.json") || beside("sweep.json"));
}

/// Follows links, but enters no folder twice.
std::vector<fs::path> files_under(const fs::path& top) {
  std::vector<fs::path> found;
  std::set<fs::path> entered;
  std::set<fs::path> waiting{top};  // ordered, so that the same path reaches a linked folder first
  while (!waiting.empty()) {
    const fs::path folder = waiting.extract(waiting.begin()).value();
    if (!entered.insert(fs::canonical(folder)).second) continue;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
      if (entry.path().filename().string().starts_with('.') || is_our_output(entry.path()))
        continue;
      if (entry.is_directory()) {
        waiting.insert(entry.path());
      } else {
        found.push_back(entry.path());
      }
    }
    if (error)
      throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  }
  std::ranges::sort(found);
  return found;
}

/// The setting that takes just files like these, as it is typed.
std::string setting_for(const std::vector<DataFile>& files) {
  std::set<std::string> patterns;
  for (const DataFile& file : files) patterns.insert("*" + file.path.extension().string());
  return shell_word(fmt::format("data.files={}", fmt::join(patterns, ",")));
}

class Search {
 public:
  Search(const fs::path& folder, const Reading& reading, PassedOver& passed)
      : folder_(folder), reading_(reading), passed_(passed) {
    for (const fs::path& file : files_under(folder)) sort_out(file);
  }

  std::vector<DataFile> chosen() {
    if (reading_.as_formerly && !pictures_.empty()) return pictures_;
    keep_arrays_of_images();
    if (pictures_.empty() && arrays_.empty()) refuse_as_empty();
    if (pictures_.empty() || arrays_.empty()) return pictures_.empty() ? arrays_ : pictures_;
    const bool arrays_win = are_arrays_meant();
    for (const DataFile& file : arrays_win ? pictures_ : arrays_) {
      passed_.add(
          arrays_win
              ? "pictures beside the arrays, taken for previews; data.files chooses by name"
              : "arrays beside the pictures, taken for notes on them; data.files chooses by name",
          file.path);
    }
    return arrays_win ? arrays_ : pictures_;
  }

 private:
  void sort_out(const fs::path& file) {
    const bool wanted = matches(file.filename(), reading_.files) ||
                        matches(file.lexically_relative(folder_), reading_.files);
    if (!reading_.files.empty() && !wanted)
      return passed_.add("names that data.files does not match", file);
    if (reading_.as_formerly &&
        !matches(extension_of(file), ".iml,.imc,.png,.jpg,.jpeg,.tif,.tiff,.mat"))
      return;
    // Only a name that promises a picture or an array is worth opening, and it must keep that
    // promise.
    FileKind kind = kind_by_name(file);
    if (is_picture(kind) || wanted) kind = kind_of_file(file);
    if (is_picture(kind) || (kind == FileKind::kUnknown && is_picture(kind_by_name(file)))) {
      pictures_.push_back({file, kind});
    } else if (holds_arrays(kind) && (kind != FileKind::kSafetensors || wanted)) {
      arrays_.push_back({file, kind});
    } else if (kind == FileKind::kOtherPicture || kind == FileKind::kVideo) {
      unreadable_.push_back({file, kind});
      passed_.add(kind == FileKind::kVideo
                      ? "videos, which ffmpeg can unpack"
                      : "pictures in formats that are not read; save them as PNG or TIFF",
                  file);
    } else {
      passed_.add("neither pictures nor arrays", file);
    }
  }

  /// Those of its variables that data.variable names, or else those that could be scenes.
  [[nodiscard]] std::vector<Variable> images_in(const DataFile& file) const {
    std::vector<Variable> variables;
    try {
      variables = naming_the_file(file.path, [&] { return list_variables(file.path); });
    } catch (const InputError&) {
      if (pictures_.empty() || !reading_.variable.empty()) throw;
    }
    if (!reading_.variable.empty()) return variables_named(variables, reading_.variable);
    std::erase_if(variables, std::not_fn(could_hold_scenes));
    // What `patches` and `encode` write may lie beside the pictures.
    if (!pictures_.empty() && file.kind == FileKind::kNpy) {
      std::erase_if(variables, [](auto& v) {
        return v.shapes[0].size() < 3 ? v.shapes[0][0] > 2 * v.shapes[0][1] : v.shapes[0][1] <= 64;
      });
    }
    return variables;
  }

  /// If no file holds images and there are no pictures, all are kept, and the first will say why.
  void keep_arrays_of_images() {
    std::vector<DataFile> kept;
    std::vector<DataFile> others;
    for (const DataFile& file : arrays_) {
      const std::vector<Variable> found = images_in(file);
      (found.empty() ? others : kept).push_back(file);
      if (found.empty()) continue;
      if (kept.size() == 1) first_variables_ = found;
      const Variable& largest = *std::ranges::max_element(found, {}, &Variable::values);
      const Shape& shape = largest.shapes.front();
      const int64_t planes = shape.size() > 2 ? std::ranges::min(shape) : 1;
      array_images_ += std::ssize(largest.shapes) * (planes == 3 ? 1 : planes);
    }
    if (reading_.as_formerly || (kept.empty() && pictures_.empty())) return;
    const char* reason = reading_.variable.empty() ? "arrays that are no images"
                                                   : "no array that data.variable names";
    for (const DataFile& file : others) passed_.add(reason, file.path);
    arrays_ = std::move(kept);
  }

  /// Pictures may be previews of the arrays, and arrays may be notes on the pictures.
  [[nodiscard]] bool are_arrays_meant() const {
    if (!reading_.variable.empty()) return true;
    const auto pictures = std::ssize(pictures_);
    if (pictures >= std::min(3 * array_images_, 8 * std::ssize(arrays_))) return false;
    if (naming_the_file(arrays_[0].path,
                        [&] { return std::ranges::all_of(first_variables_, holds_label_maps); }))
      return false;
    if (std::ssize(arrays_) >= 2 * pictures || (pictures == 1 && array_images_ >= 3)) return true;
    throw InputError(
        fmt::format("{} holds both pictures ({}, such as {}) and files of arrays ({}, such as {} "
                    "with {}). Choose with "
                    "--set {} or --set {}; data.variable also takes the arrays",
                    folder_.string(), pictures, pictures_[0].path.filename().string(),
                    arrays_.size(), arrays_[0].path.filename().string(), describe(first_variables_),
                    setting_for(pictures_), setting_for(arrays_)));
  }

  [[noreturn]] void refuse_as_empty() const {
    if (!unreadable_.empty()) {
      const DataFile& first = unreadable_.front();
      throw InputError(fmt::format("{} holds no images that can be read. It has {}, and {}",
                                   folder_.string(), first.path.filename().string(),
                                   why_unreadable(first.path, first.kind)));
    }
    throw InputError(fmt::format(
        "{} holds no images{}", folder_.string(),
        reading_.files.empty()
            ? " (PNG, JPEG, TIFF, PGM, PPM, BMP, WebP, GIF, .iml, .imc, .mat, .npy, .npz or .h5)"
            : " whose names match data.files=" + reading_.files));
  }

  const fs::path& folder_;
  const Reading& reading_;
  PassedOver& passed_;
  std::vector<DataFile> pictures_;
  std::vector<DataFile> arrays_;
  std::vector<DataFile> unreadable_;
  std::vector<Variable> first_variables_;
  int64_t array_images_ = 0;  ///< roughly, from their shapes
};

}  // namespace

void PassedOver::add(const std::string& reason, const fs::path& file) {
  ++by_reason_.try_emplace(reason, 0, file.filename().string()).first->second.first;
}

std::vector<std::string> PassedOver::sentences() const {
  std::vector<std::string> lines;
  for (const auto& [reason, entry] : by_reason_) {
    const auto& [count, first] = entry;
    lines.push_back(fmt::format("Passed over {} {}{} ({})", count,
                                count == 1 ? "file, " : "files, such as ", first, reason));
  }
  return lines;
}

std::vector<DataFile> search_folder(const fs::path& folder, const Reading& reading,
                                    PassedOver& passed) {
  return Search(folder, reading, passed).chosen();
}

}  // namespace evs
