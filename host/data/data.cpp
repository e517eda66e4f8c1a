#include "evs/data.h"

#include <list>
#include <mutex>
#include <ranges>

#include "evs/error.h"
#include "host/base/shapes.h"
#include "host/base/text.h"
#include "host/data/contents.h"

namespace evs {
namespace {

void require(bool holds, const Array& array, const char* form) {
  if (holds && !array.values.empty() && array.is_whole()) {
    if (array.finite()) return;
    throw InputError("the array has values that are not finite");
  }
  throw InputError(fmt::format("the array has {} values and the shape {}, but {}",
                               array.values.size(), format_shape(array.shape), form));
}

Data holding(Contents contents) {
  return {[held = std::move(contents)](const Reading& /*reading*/) { return held; },
          {},
          Defaults::kCurrent};
}

Contents contents_of(Array rows, const InputShape& shape) {
  Contents contents{.kind = DataKind::kPatches,
                    .row_count = rows.rows(),
                    .row_shape = shape,
                    .sample = spaced_rows(rows, 2048)};
  contents.appearance = appearance_of(contents.sample);
  SharedArray held = std::move(rows);
  contents.rows = [held] { return held.copy(); };
  contents.rows_in_place = [held] { return SharedArray(held); };
  return contents;
}

Planes luminance_or_colours(const Array& image, ColourSpace wanted) {
  if (image.shape.size() == 2)
    return std::views::repeat(image, colour_count(wanted)) | std::ranges::to<Planes>();
  Planes planes(colour_count(wanted), Array({image.shape[1], image.shape[2]}));
  for (size_t colour = 0; colour < 3; ++colour) {
    const bool grey = wanted == ColourSpace::kGrey;
    std::vector<float>& out = planes[grey ? 0 : colour].values;
    for (size_t i = 0; const float value : image.row(static_cast<int64_t>(colour)))
      out[i++] += (grey ? kLuminanceFromRgb[colour] : 1) * value;
  }
  return planes;
}

}  // namespace

Reading::Reading(const Config& config, bool formerly) : as_formerly(formerly) {
  const DataSettings settings{config};
  files = settings.files;
  variable = settings.variable;
  axes = lower_case(settings.axes);
  images_wanted = settings.npy == SmallSquares::kFrames;
  in_colour = settings.colour != ColourSpace::kGrey;
  if (settings.are_clips() && settings.shape().frames > 1) clip_frames = settings.shape().frames;
  signals_expected = config.text("model") == "ica" || config.text("model") == "pca";
}

struct Data::State {
  std::function<Contents(const Reading&)> read;
  std::vector<std::string> paths;
  Defaults defaults;
  std::mutex mutex;
  std::list<std::pair<Reading, Contents>> known;
};

Data::Data(std::function<Contents(const Reading&)> read, std::vector<std::string> paths,
           Defaults defaults)
    : state_(new State{std::move(read), std::move(paths), defaults}) {}

Data::Data() : Data(holding({})) {}

Data Data::images(std::vector<Array> images) {
  if (images.empty()) throw InputError("there are no images");
  for (const Array& image : images)
    require(image.shape.size() == 2 || (image.shape.size() == 3 && image.rows() == 3), image,
            "an image must be [height, width] or [3, height, width]");
  Contents contents{.kind = DataKind::kImages,
                    .groups = {{"the list of images", static_cast<int>(images.size())}}};
  contents.open_images = [held = std::make_shared<const std::vector<Array>>(std::move(images))] {
    return [held](int /*group*/, int page, const DataSettings& settings) {
      return Image{luminance_or_colours((*held)[page], settings.colour)};
    };
  };
  return holding(std::move(contents));
}

Data Data::patches(Array patches) {
  Shape& shape = patches.shape;
  const int64_t side = shape.size() == 2 ? square_side(shape[1]) : 0;
  if (side > 0) shape = {shape[0], side, side};
  const size_t rank = shape.size();
  require(
      rank >= 3 && shape[rank - 2] == shape.back() && shape.back() > 1 &&
          (rank <= 4 || (rank == 5 && shape[2] == 3)),
      patches,
      "patches must be [count, n, n] or [count, n*n], with any frames and colours after the count");
  const auto size = static_cast<int>(shape.back());
  const int planes = patches.cols() / (size * size);
  const bool coloured = rank == 5;
  const Contents contents = contents_of(std::move(patches), {planes, 1, size, size});
  return {[=](const Reading& reading) {
            Contents found = contents;
            if (coloured || (planes == 3 && three_are_colours(reading)))
              found.row_shape = {planes / 3, 3, size, size};
            return found;
          },
          {},
          Defaults::kCurrent};
}

Data Data::signals(Array signals) {
  require(signals.shape.size() == 2, signals, "signals must be [count, channels]");
  const InputShape shape{.channels = signals.cols()};
  return holding(contents_of(std::move(signals), shape));
}

const std::vector<std::string>& Data::paths() const { return state_->paths; }

const Contents& Data::contents(const Config& config) const {
  const Reading reading(config, state_->defaults == Defaults::kFormer);
  const std::scoped_lock lock(state_->mutex);
  for (const auto& [way, contents] : state_->known) {
    if (way == reading) return contents;
  }
  return state_->known.emplace_back(reading, state_->read(reading)).second;
}

}  // namespace evs
