#include "evs/data.h"

#include <list>
#include <mutex>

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

Data of_rows(Array rows) {
  Contents contents{
      .kind = DataKind::kPatches, .rows_shape = rows.shape, .sample = spaced_rows(rows, 2048)};
  contents.appearance = appearance_of(contents.sample);
  SharedArray held = std::move(rows);
  contents.rows = [held] { return held.copy(); };
  contents.rows_in_place = [held] { return SharedArray(held); };
  return holding(std::move(contents));
}

}  // namespace

Reading::Reading(const Config& config, bool formerly) : as_formerly(formerly) {
  const DataSettings settings{config};
  files = settings.files;
  variable = settings.variable;
  axes = lower_case(settings.axes);
  images_wanted = settings.npy == SmallSquares::kFrames;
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
    require(image.shape.size() == 2, image, "an image must be [height, width]");
  Contents contents{.kind = DataKind::kImages,
                    .groups = {{"the list of images", static_cast<int>(images.size())}}};
  contents.open_images = [held = std::make_shared<const std::vector<Array>>(std::move(images))] {
    return [held](int /*group*/, int page, Transfer /*none*/) { return Image{(*held)[page]}; };
  };
  return holding(std::move(contents));
}

Data Data::patches(Array patches) {
  const int64_t side = square_side(patches.cols());
  const Shape square{patches.rows(), side, side};
  require(side > 0 && (patches.shape.size() == 2 || patches.shape == square), patches,
          "patches must be [count, n, n] or [count, n*n]");
  patches.shape = square;
  return of_rows(std::move(patches));
}

Data Data::signals(Array signals) {
  require(signals.shape.size() == 2, signals, "signals must be [count, channels]");
  return of_rows(std::move(signals));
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
