#include "host/data/source.h"

#include <fmt/format.h>

#include <set>

#include "evs/error.h"
#include "host/io/npy.h"

namespace evs {
namespace {

constexpr std::string_view kFormats = ".iml, .imc, .png, .jpg, .tif or .mat";

/// A run's own figures are not data.
bool is_our_output(const fs::path& folder) {
  return fs::exists(folder / ".lock") ||
         (fs::exists(folder / "report.html") && fs::exists(folder / "figures"));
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
        if (!is_our_output(entry.path())) waiting.insert(entry.path());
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

void adapt_to_patches(Config& config, const fs::path& path) {
  const Shape shape = read_npy_shape(path);
  const bool channels = shape.size() == 2 && shape[1] > 0 && !holds_squares(shape);
  const int size =
      channels ? config.integer("data.patch_size") : square_size(shape, path, "patches");
  if (shape[0] < 10) {
    throw InputError(fmt::format("{} holds {} patches, and training needs at least 10",
                                 path.string(), shape[0]));
  }
  const int64_t validation = shape[0] / 10;
  try {
    config.set("data.channels", channels ? static_cast<double>(shape[1]) : 0);
    config.set("data.patch_size", static_cast<double>(size));
    config.set("data.patches", static_cast<double>(shape[0] - validation));
    config.set("data.validation_patches", static_cast<double>(validation));
  } catch (const InputError& error) {
    throw InputError(path.string() + ": " + error.what());
  }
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
  config.set("data.source", kind_for(config, source));
  config.set("data.channels", 0.0);
  if (config.text("data.source") == "patches") adapt_to_patches(config, source.paths.front());
}

}  // namespace evs
