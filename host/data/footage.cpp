#include "host/data/footage.h"

#include <fmt/format.h>

#include <regex>

#include "evs/error.h"
#include "host/common/statistics.h"
#include "host/data/ellipses.h"
#include "host/data/formats/raster.h"
#include "host/data/preprocess.h"
#include "host/io/npy.h"

namespace evs {
namespace {

Transfer transfer_of(const Config& config) {
  const std::string& name = config.text("data.transfer");
  if (name == "auto") return Transfer::kAuto;
  return name == "srgb" ? Transfer::kSrgb : Transfer::kLinear;
}

/// The mean of each block of a coarse grid, row by row.
Sample coarse_blocks(const Array& image, int side) {
  const int width = image.cols();
  Sample sums(size_t{1} * side * side);
  Sample areas(sums.size());
  for (int64_t y = 0; y < image.rows(); ++y) {
    for (int64_t x = 0; x < width; ++x) {
      const float value = image.values[y * width + x];
      if (std::isnan(value)) continue;
      const size_t block = y * side / image.rows() * side + x * side / width;
      sums[block] += value;
      ++areas[block];
    }
  }
  std::ranges::transform(sums, areas, sums.begin(), std::divides<>());
  return sums;
}

/// Marks the blocks that lie in or beside a row or column that is uniform in both pictures, such as
/// a black bar or a white margin.
std::vector<bool> blocks_of_frame(const Sample& first, const Sample& second, int side) {
  const double tolerance = 0.02 * std::min(deviation(first), deviation(second));
  std::vector<bool> framed(first.size());
  for (const int along : {1, side}) {
    const int across = side / along;
    for (int line = 0; line < side; ++line) {
      const auto uniform = [&](const Sample& blocks) {
        Sample values;
        for (int i = 0; i < side; ++i) values.push_back(blocks[line * across + i * along]);
        return deviation(values) <= tolerance;
      };
      if (!uniform(first) || !uniform(second)) continue;
      for (int near = std::max(0, line - 1); near <= std::min(side - 1, line + 1); ++near) {
        for (int i = 0; i < side; ++i) framed[near * across + i * along] = true;
      }
    }
  }
  return framed;
}

/// How far two pictures agree on which of two neighbouring blocks is the brighter, from -1 to 1.
/// Unrelated scenes share their layout of sky and ground, but not this. Every pair of blocks counts
/// alike, so a few strong edges that all pictures have, such as a caption's, decide nothing.
double likeness(const Array& first, const Array& second) {
  if (first.shape != second.shape) return 0;
  const int side = std::min({24, first.rows(), first.cols()});
  const Sample a = coarse_blocks(first, side);
  const Sample b = coarse_blocks(second, side);
  const std::vector<bool> framed = blocks_of_frame(a, b, side);
  Sample agreements;
  for (size_t i = 1; i < a.size(); ++i) {
    if (i % side == 0 || framed[i] || framed[i - 1]) continue;
    const double product = (a[i] - a[i - 1]) * (b[i] - b[i - 1]);
    if (std::abs(product) > 0) agreements.push_back(product > 0 ? 1 : -1);
  }
  return agreements.empty() ? NAN : mean(agreements);
}

}  // namespace

Footage::Footage(const Config& config, const DataSource& source)
    : config_(config), source_(source) {
  pictures_ =
      source.kind == "synthetic" ? kSyntheticImages : static_cast<int>(source.images.size());
  if (source.kind == "patches") {
    stack_ = read_npy(source.paths.front());
    if (stack_.shape.size() != 3 || stack_.values.empty()) {
      throw InputError(
          fmt::format("{} has the shape {}, but a movie must be [frames, height, width]",
                      source.paths.front(), format_shape(stack_.shape)));
    }
    pictures_ = stack_.rows();
    stack_is_bytes_ = std::ranges::all_of(
        stack_.values, [](float v) { return v >= 0 && v <= 255 && v == std::floor(v); });
  }
  if (config.integer("data.frames") > 1 && config.text("data.motion") != "drift") choose_movies();
  if (is_movie()) return;
  order_.resize(pictures_);
  std::iota(order_.begin(), order_.end(), 0);
}

Image Footage::picture(int index) const {
  if (source_.kind == "synthetic") return {ellipse_image(config_.seed("data.seed"), index), false};
  if (source_.kind == "images") return read_image(source_.images[index], transfer_of(config_));
  const int64_t width = stack_.shape[2];
  Raster raster({.width = width, .height = stack_.shape[1], .bits = stack_is_bytes_ ? 8 : 32},
                transfer_of(config_));
  for (int64_t y = 0; y < stack_.shape[1]; ++y)
    raster.add_row(y, &stack_.row(index)[y * width], 1, stack_is_bytes_ ? 255 : 1);
  return raster.finish();
}

std::string Footage::name_of(int index) const {
  return source_.images.empty() ? source_.paths.front() : source_.images[index].path.string();
}

/// Pages of one file, or files whose names differ only in their last number, in that number's
/// order.
std::vector<std::vector<int>> Footage::numbered_series() const {
  const std::regex numbered(R"(^(.*?)(\d{1,15})(\D*)$)");
  std::map<std::string, std::multimap<int64_t, int>> by_name;
  for (int i = 0; i < pictures_; ++i) {
    const bool paged = source_.images.empty() || source_.images[i].page > 0 ||
                       (i + 1 < pictures_ && source_.images[i + 1].page > 0);
    const fs::path path = name_of(i);
    const std::string file = path.filename().string();
    std::smatch parts;
    if (paged || !std::regex_match(file, parts, numbered)) {
      by_name[path.string()].emplace(i, i);
    } else {
      by_name[(path.parent_path() / (parts.str(1) + "/" + parts.str(3))).string()].emplace(
          std::stoll(parts.str(2)), i);
    }
  }
  std::vector<std::vector<int>> series;
  for (const auto& [name, numbers] : by_name) {
    if (std::ssize(numbers) < config_.integer("data.frames")) continue;
    auto& pictures = series.emplace_back();
    for (const auto& entry : numbers) pictures.push_back(entry.second);
  }
  return series;
}

/// Collections of still images are numbered too, so their contents decide.
bool Footage::frames_resemble_the_next(const std::vector<std::vector<int>>& series) const {
  constexpr size_t kPairs = 9;
  Sample likenesses;
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const std::vector<int>& pictures = series[pair * series.size() / kPairs];
    const size_t at = pair * (pictures.size() - 1) / kPairs;
    likenesses.push_back(
        likeness(picture(pictures[at]).luminance, picture(pictures[at + 1]).luminance));
  }
  // Frames that are all bars or stripes leave nothing to judge by, and are no photographs.
  return std::isnan(median(likenesses)) || median(likenesses) > 0.2;
}

void Footage::choose_movies() {
  const bool asked = config_.text("data.motion") == "movie";
  const bool stacked = source_.kind == "patches";
  const auto series =
      source_.kind == "synthetic" ? std::vector<std::vector<int>>{} : numbered_series();
  if ((asked || stacked) && series.empty()) {
    throw InputError(fmt::format("the data has no series of {} numbered frames",
                                 config_.integer("data.frames")));
  }
  if (series.empty()) return;
  if (!asked && !frames_resemble_the_next(series)) {
    if (!stacked) return;
    throw InputError(source_.paths.front() +
                     " is no movie: its frames do not resemble each other, as if they were patches "
                     "or still images. "
                     "Give the images themselves, or set data.motion to drift for stills or to "
                     "movie for a fast one");
  }
  length_ = config_.integer("data.frames");
  for (const std::vector<int>& pictures : series) {
    order_.insert(order_.end(), pictures.begin(), pictures.end() - std::ssize(pictures) % length_);
  }
}

Clip Footage::clip(int index) const {
  Clip clip;
  for (int i = index * length_; i < (index + 1) * length_; ++i) {
    Image image = picture(order_[i]);
    clip.was_srgb = image.was_srgb;
    clip.was_signed = is_signed(image.luminance);
    clip.frames.push_back(preprocess(std::move(image.luminance), config_));
    if (clip.frames.back().shape != clip.frames.front().shape) {
      throw InputError(name_of(order_[i]) + " has another size than the frame before it");
    }
  }
  return clip;
}

}  // namespace evs
