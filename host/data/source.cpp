#include "host/data/source.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/data/ready_patches.h"
#include "host/io/npy.h"

namespace evs {
namespace {

constexpr std::string_view kFormats = ".iml, .imc, .png, .jpg, .tif or .mat";

/// The only pictures that this program writes are in the `figures` of a run, a sweep or an
/// analysis.
bool holds_our_figures(const fs::path& folder) {
  const auto beside = [&](const char* name) { return fs::exists(folder / ".." / name); };
  return fs::canonical(folder).filename() == "figures" &&
         (beside(".lock") || beside("report.html")) &&
         (beside("summary.json") || beside("analysis.json") || beside("sweep.json"));
}

bool is_unreadable_picture(const fs::path& file) {
  static const std::set<std::string> extensions{".avif", ".bmp",  ".cr2", ".dng", ".exr", ".gif",
                                                ".hdr",  ".heic", ".nef", ".pgm", ".ppm", ".webp"};
  return extensions.contains(extension_of(file));
}

/// Follows links, but enters no folder twice.
std::vector<fs::path> pictures_under(const fs::path& top) {
  std::vector<fs::path> found;
  std::set<fs::path> entered;
  std::set<fs::path> waiting{top};  // ordered, so that the same path reaches a linked folder first
  while (!waiting.empty()) {
    const fs::path folder = waiting.extract(waiting.begin()).value();
    if (!entered.insert(fs::canonical(folder)).second) continue;
    std::error_code error;
    for (const auto& entry : fs::directory_iterator(folder, error)) {
      if (entry.path().filename().string().starts_with('.')) continue;
      if (entry.is_directory()) {
        if (!holds_our_figures(entry.path())) waiting.insert(entry.path());
      } else if (has_image_extension(entry.path()) || is_unreadable_picture(entry.path())) {
        found.push_back(entry.path());
      }
    }
    if (error)
      throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  }
  std::ranges::sort(found);
  return found;
}

std::vector<fs::path> images_at(const fs::path& path, int& unreadable) {
  if (!fs::is_directory(path)) {
    if (has_image_extension(path)) return {path};
    throw InputError(
        fmt::format("{} is not an image ({}) or a .npy of patches", path.string(), kFormats));
  }
  auto found = pictures_under(path);
  unreadable += static_cast<int>(std::erase_if(found, is_unreadable_picture));
  // Beside pictures, a MATLAB file is more likely to hold notes on them than more of them.
  const auto is_matlab = [](const fs::path& file) { return extension_of(file) == ".mat"; };
  if (!std::ranges::all_of(found, is_matlab)) std::erase_if(found, is_matlab);
  if (found.empty())
    throw InputError(fmt::format("{} holds no images ({})", path.string(), kFormats));
  return found;
}

/// Enough rows to tell how a file of patches was prepared. A movie's frames may be far larger.
void look_at_patches(DataSource& source, const fs::path& path) {
  constexpr int kLargestPatch = 64;
  const Shape shape = read_npy_shape(path);
  if (!holds_squares(shape)) return;
  const int size = square_size(shape, path, "patches");
  if (size > kLargestPatch) return;
  source.sample = read_npy_sample(path, 2048);
  source.sample.shape = {source.sample.rows(), size, size};
  source.appearance = appearance_of(source.sample);
}

}  // namespace

DataSource find_data(const std::vector<std::string>& paths) {
  DataSource source;
  for (const fs::path path : paths) {
    if (!fs::is_directory(path)) open_for_reading(path);
    source.paths.push_back(fs::absolute(path).string());
    if (extension_of(path) == ".npy") {
      if (paths.size() > 1)
        throw InputError(path.string() + ": a .npy of patches must be the only --data");
      source.kind = "patches";
      look_at_patches(source, path);
      continue;
    }
    source.kind = "images";
    for (const fs::path& file : images_at(path, source.unreadable)) {
      std::ranges::move(pages_of(file), std::back_inserter(source.images));
    }
  }
  return source;
}

std::string kind_for(const Config& config, const DataSource& source) {
  return source.kind == "patches" && config.text("data.npy") == "frames" ? "images" : source.kind;
}

void adapt_to_source(Config& config, const DataSource& source) {
  // The record of a run on ready patches has no preparation, and images need the model's own.
  for (const auto& [key, none] : no_preparation()) {
    const bool lost =
        config.text("data.source") == "patches" && config.origin(key) == Origin::kRecord;
    if (lost && kind_for(config, source) != "patches") config.set(key, config.setting(key).initial);
  }
  config.set("data.source", kind_for(config, source));
  config.set("data.channels", 0.0);
  if (config.text("data.source") == "patches") return adapt_to_patches(config, source);
  if (config.text("data.whiten_patches") == "auto")
    config.set_origin("data.whiten_patches", Origin::kDefault);
  config.set("data.whiten_patches", std::string("no"));
  config.set("data.whitening_gain", 1.0);
  config.set("data.all_rows", true);
}

}  // namespace evs
