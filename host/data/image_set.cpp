#include "host/data/image_set.h"

#include <fmt/format.h>

#include <filesystem>
#include <ranges>
#include <regex>

#include "evs/error.h"
#include "host/base/hash.h"
#include "host/base/statistics.h"
#include "host/data/ellipses.h"

namespace evs {
namespace {

/// The mean of each block of a coarse grid, row by row.
Values coarse_blocks(const Array& image, int side) {
  const int width = image.cols();
  Values sums(size_t{1} * side * side);
  Values areas(sums.size());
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
std::vector<bool> blocks_of_frame(const Values& first, const Values& second, int side) {
  const double tolerance = 0.02 * std::min(deviation(first), deviation(second));
  std::vector<bool> framed(first.size());
  for (const int along : {1, side}) {
    const int across = side / along;
    for (int line = 0; line < side; ++line) {
      const auto uniform = [&](const Values& blocks) {
        Values values;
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
  const Values a = coarse_blocks(first, side);
  const Values b = coarse_blocks(second, side);
  const std::vector<bool> framed = blocks_of_frame(a, b, side);
  Values agreements;
  for (size_t i = 1; i < a.size(); ++i) {
    if (i % side == 0 || framed[i] || framed[i - 1]) continue;
    const double product = (a[i] - a[i - 1]) * (b[i] - b[i - 1]);
    if (std::abs(product) > 0) agreements.push_back(product > 0 ? 1 : -1);
  }
  return agreements.empty() ? NAN : mean(agreements);
}

}  // namespace

void require_light_if_needed(const Clip& clip, const DataSettings& settings) {
  if (clip.level != Level::kLight && settings.needs_light()) {
    throw InputError(fmt::format(
        "the images {}, and this model needs amounts of light. Give the images as they were "
        "before, or "
        "choose a model such as lca or ica",
        settings.whitened == Switch::kYes ? "are whitened, as data.whitened says"
                                          : "have many negative values, as they do when "
                                            "they are whitened or have lost their mean"));
  }
}

ImageSet::ImageSet(const DataSettings& settings, const Contents& contents)
    : settings_(settings), contents_(contents) {
  if (contents.kind == DataKind::kImages) read_ = contents.open_images();
  for (int i = 0; !read_ && i < kSyntheticImages; ++i) pages_.push_back({0, i});
  for (int group = 0; group < std::ssize(contents.groups); ++group) {
    for (int page = 0; page < contents.groups[group].count; ++page) pages_.push_back({group, page});
  }
  if (settings.shape().frames > 1 && settings.motion != Motion::kDrift) choose_movies();
  if (is_movie()) return;
  order_.resize(pictures());
  std::ranges::iota(order_, 0);
}

Image ImageSet::picture(int index) const {
  const Page& page = pages_[index];
  return read_ ? read_(page.group, page.number, settings_)
               : Image{ellipse_image(settings_.seed, index, colour_count(settings_.colour))};
}

std::string ImageSet::name_of(int index) const {
  return contents_.groups[pages_[index].group].name;
}

/// Signed images are judged together, so that one of fine texture is treated like the rest.
Level ImageSet::level_of(const Array& image) const {
  constexpr int kJudged = 9;
  if (settings_.whitened == Switch::kYes) return Level::kWhitened;
  if (!is_signed(image)) return Level::kLight;
  if (settings_.whitened == Switch::kNo) return Level::kZeroMean;
  if (contents_.as_formerly) return Level::kWhitened;
  std::call_once(spectra_judged_, [&] {
    Values falls;
    const int count = std::min(kJudged, pictures());
    for (int64_t i = 0; i < count; ++i) {
      const Array one = picture(static_cast<int>(i * pictures() / count)).light.front();
      if (is_signed(one)) falls.push_back(spectral_fall_of_image(one));
    }
    spectral_fall_ = median(falls);
  });
  const double fall = std::isnan(spectral_fall_) ? spectral_fall_of_image(image) : spectral_fall_;
  return fall > kFallOfWhitened ? Level::kZeroMean : Level::kWhitened;
}

/// Pages of one file, or files whose names differ only in their last number, in that number's
/// order.
std::vector<std::vector<int>> ImageSet::numbered_series() const {
  const std::regex numbered(R"(^(.*?)(\d{1,15})(\D*)$)");
  std::map<std::string, std::multimap<int64_t, int>> by_name;
  for (int i = 0; i < pictures(); ++i) {
    const bool paged = contents_.groups[pages_[i].group].count > 1;
    const std::filesystem::path path = name_of(i);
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
    if (std::ssize(numbers) < settings_.shape().frames) continue;
    auto& pictures = series.emplace_back();
    for (const auto& entry : numbers) pictures.push_back(entry.second);
  }
  return series;
}

/// Collections of still images are numbered too, so their contents decide.
bool ImageSet::frames_resemble_the_next(const std::vector<std::vector<int>>& series) const {
  constexpr size_t kPairs = 9;
  Values likenesses;
  for (size_t pair = 0; pair < kPairs; ++pair) {
    const std::vector<int>& pictures = series[pair * series.size() / kPairs];
    const size_t at = pair * (pictures.size() - 1) / kPairs;
    likenesses.push_back(
        likeness(picture(pictures[at]).light.front(), picture(pictures[at + 1]).light.front()));
  }
  // Frames that are all bars or stripes leave nothing to judge by, and are no photographs.
  return std::isnan(median(likenesses)) || median(likenesses) > 0.2;
}

void ImageSet::choose_movies() {
  const bool asked = settings_.motion == Motion::kMovie;
  const bool stacked = contents_.is_one_array_file && !contents_.has_variables;
  const auto series = !read_ ? std::vector<std::vector<int>>{} : numbered_series();
  if ((asked || stacked) && series.empty()) {
    throw InputError(
        fmt::format("the data has no series of {} numbered frames", settings_.shape().frames));
  }
  if (series.empty()) return;
  if (!asked && !frames_resemble_the_next(series)) {
    if (!stacked) return;
    throw InputError(std::filesystem::absolute(name_of(0)).string() +
                     " is no movie: its frames do not resemble each other, as if they were patches "
                     "or still images. "
                     "Give the images themselves, or set data.motion to drift for stills or to "
                     "movie for a fast one");
  }
  length_ = settings_.shape().frames;
  for (const std::vector<int>& pictures : series) {
    order_.insert(order_.end(), pictures.begin(), pictures.end() - std::ssize(pictures) % length_);
  }
}

Clip ImageSet::clip(int index) const {
  Clip clip;
  for (int i = index * length_; i < (index + 1) * length_; ++i) {
    Image image = picture(order_[i]);
    clip.curve = image.curve;
    clip.profile_unusable = image.profile_unusable;
    clip.has_more = image.has_more;
    clip.level = level_of(image.light.front());
    clip.is_grey = image.light.size() == 3 &&
                   bytes_of(image.light[0].values) == bytes_of(image.light[1].values) &&
                   bytes_of(image.light[0].values) == bytes_of(image.light[2].values);
    if (!settings_.are_clips()) preprocess(image.light, clip.level, settings_);
    clip.planes.append_range(std::views::as_rvalue(image.light));
    if (clip.planes.back().shape != clip.planes.front().shape)
      throw InputError(name_of(order_[i]) + " has another size than the frame before it");
  }
  if (settings_.are_clips()) preprocess(clip.planes, clip.level, settings_);
  return clip;
}

}  // namespace evs
