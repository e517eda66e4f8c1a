#include "host/data/sampler.h"

#include <fmt/format.h>

#include <array>

#include "evs/error.h"
#include "host/base/parallel.h"
#include "host/base/random.h"
#include "host/data/patch_extractor.h"

namespace evs {
namespace {

// An image is given up once fewer than 1 try in 200 has passed, which a flat one shows in 2,000.
constexpr int64_t kFreeTries = 2000;
constexpr int64_t kTriesPerPatch = 200;
constexpr int kMostImagesInMemory = 8;

/// One image's part in one set of patches.
struct Supply {
  Random random;
  int64_t tries = 0;
  int64_t given = 0;
  bool exhausted = false;
  std::vector<int> wanted;  ///< rows of the set that it is to fill next
};

/// The training set or the validation set, while it is being filled.
class PatchSet {
 public:
  PatchSet(const DataSettings& settings, bool validation, int images)
      : extractor_(settings),
        seed_(settings.seed),
        validation_(validation),
        size_(settings.patch_size),
        frames_(settings.shape().frames),
        colours_(settings.shape().colours),
        are_clips_(settings.are_clips()),
        drift_(settings.drift) {
    const int count = validation ? settings.validation_patches : settings.patches;
    const InputShape shape = settings.shape();
    patches = Array(are_clips_ ? shape.rows(count) : shape.frame().rows(int64_t{count} * frames_));
    const Site site = validation ? Site::kValidationPatches : Site::kTrainingPatches;
    for (int image = 0; image < images; ++image) {
      supplies.push_back({Random({seed_, static_cast<uint64_t>(image), site}), 0, 0, false, {}});
    }
    supplies[0].wanted.resize(count);
    std::ranges::iota(supplies[0].wanted, 0);
  }

  /// Deals the unfilled rows evenly to the images that have not given up, and returns their number.
  size_t deal() {
    std::vector<int> rows;
    std::vector<Supply*> open;
    for (Supply& supply : supplies) {
      rows.append_range(supply.wanted);
      supply.wanted.clear();
      if (!supply.exhausted) open.push_back(&supply);
    }
    if (open.empty()) return rows.size();
    for (size_t i = 0; i < rows.size(); ++i) {
      // Neighbouring rows come from different images, so any part of the set is a fair sample.
      const size_t turn =
          rows.size() >= open.size() ? i % open.size() : i * open.size() / rows.size();
      open[turn]->wanted.push_back(rows[i]);
    }
    return rows.size();
  }

  [[nodiscard]] bool exhausted() const { return std::ranges::all_of(supplies, &Supply::exhausted); }

  void fill_from(int index, const Planes& clip) {
    const Array& image = clip.front();
    Supply& supply = supplies[index];
    const int across = image.cols() - size_ + 1;
    const int down = image.rows() - size_ + 1;
    while (!supply.wanted.empty()) {
      if (across < 1 || down < 1 || ++supply.tries > kFreeTries + kTriesPerPatch * supply.given) {
        supply.exhausted = true;
        return;
      }
      const int x = supply.random.below(across);
      const int y = supply.random.below(down);
      const auto cut = are_clips_ ? &PatchSet::cut_clip : &PatchSet::cut_sequence;
      if (owns(index, y * across + x) &&
          (this->*cut)(supply.wanted.back(), clip, x, y, supply.random)) {
        supply.wanted.pop_back();
        ++supply.given;
      }
    }
  }

  Array patches;
  std::vector<Supply> supplies;

 private:
  /// From a movie the window stays still, and on a still image it takes a random walk. Each frame
  /// is normalised on its own.
  bool cut_sequence(int64_t sequence, std::span<const Array> planes, int left, int top,
                    Random& random) {
    const bool still = planes.size() == colours_;
    double x = left;
    double y = top;
    for (int frame = 0; frame < frames_; ++frame) {
      if (frame > 0 && still) {
        x += drift_ * random.normal();
        y += drift_ * random.normal();
      }
      const std::span<float> patch = patches.row(sequence * frames_ + frame);
      if (!extractor_.copy_out(patch, planes.subspan(still ? 0 : frame * colours_, colours_),
                               static_cast<int>(std::lround(x)),
                               static_cast<int>(std::lround(y))) ||
          !extractor_.normalize(patch, frame == 0))
        return false;
    }
    return true;
  }

  /// On a still image the window drifts steadily, and passes (left, top) in the middle of the clip.
  bool cut_clip(int64_t row, std::span<const Array> planes, int left, int top, Random& random) {
    const std::span<float> clip = patches.row(row);
    if (planes.size() > colours_)
      return extractor_.copy_out(clip, planes, left, top) && extractor_.normalize(clip, true);
    const Point step{drift_ * random.normal(), drift_ * random.normal()};
    // Were it to pass through a whole pixel, that one frame would be sharper than the others.
    const Point middle{left + random.uniform(), top + random.uniform()};
    const size_t values = clip.size() / frames_;
    for (int frame = 0; frame < frames_; ++frame) {
      const double time = frame - (frames_ - 1) / 2.0;
      if (!extractor_.interpolate(clip.subspan(frame * values, values), planes,
                                  {middle.x + time * step.x, middle.y + time * step.y}))
        return false;
    }
    return extractor_.normalize(clip, true);
  }

  /// A coin gives each position to one set, so no validation patch is also a training patch.
  [[nodiscard]] bool owns(int image, int position) const {
    const RandomKey key{seed_, static_cast<uint64_t>(image), Site::kPatchSplit};
    return (philox(key, position)[0] % 2 == 1) == validation_;
  }

  PatchExtractor extractor_;
  uint64_t seed_;
  bool validation_;
  int size_;
  int frames_;
  size_t colours_;
  bool are_clips_;
  double drift_;
};

[[noreturn]] void refuse(const DataSettings& settings, int images, int small_images,
                         const ImageSet& set) {
  const int size = settings.patch_size;
  if (small_images == images) {
    const int halvings = settings.halvings;
    throw InputError(
        fmt::format("every image is smaller than a patch of {0} x {0} pixels{1}{2}", size,
                    halvings > 0 ? fmt::format(", after data.halvings = {}", halvings) : "",
                    set.is_one_array() ? ". If they are ready patches in colour, set data.colour, "
                                         "and for ready clips data.axes=nthw"
                                       : ""));
  }
  if (settings.are_clips() && !set.is_movie()) {
    throw InputError(fmt::format(
        "the images give too few clips: they have too little contrast, or too little room for a "
        "window of {0} x {0} pixels to drift at data.drift = {1}",
        size, settings.drift));
  }
  if (!settings.needs_light())
    throw InputError("the images have too little contrast: their patches are flat");
  throw InputError(fmt::format(
      "the images have too little contrast: fewer than 1 in 100 patches of {0} x {0} pixels reach "
      "data.min_contrast = {1}",
      size, settings.min_contrast));
}

}  // namespace

SampledPatches sample_patches(const DataSettings& settings, const ImageSet& image_set,
                              int threads) {
  const int images = image_set.clips();
  std::array sets{PatchSet(settings, false, images), PatchSet(settings, true, images)};
  std::vector<std::optional<Clip>> used(images);
  std::vector<char> small(images);
  const auto count = [](const auto& flags) {
    return static_cast<int>(std::ranges::count(flags, 1));
  };

  // Later rounds make up what flat images could not give. Each ends the work or retires an image.
  while (true) {
    const std::array missing{sets[0].deal(), sets[1].deal()};
    if (missing[0] + missing[1] == 0) break;
    if ((missing[0] > 0 && sets[0].exhausted()) || (missing[1] > 0 && sets[1].exhausted())) {
      refuse(settings, images, count(small), image_set);
    }
    parallel_for(images, std::min(threads, kMostImagesInMemory), [&](int i) {
      if (sets[0].supplies[i].wanted.empty() && sets[1].supplies[i].wanted.empty()) return;
      Clip clip = image_set.clip(i);
      require_light_if_needed(clip, settings);
      small[i] = static_cast<char>(std::ranges::min(clip.planes[0].shape) < settings.patch_size);
      for (PatchSet& set : sets) set.fill_from(i, clip.planes);
      clip.planes.clear();
      used[i] = std::move(clip);
    });
  }

  int gave_up = 0;
  for (int i = 0; i < images; ++i) {
    if (sets[0].supplies[i].exhausted || sets[1].supplies[i].exhausted) ++gave_up;
  }
  return {std::move(sets[0].patches), std::move(sets[1].patches), std::move(used), count(small),
          gave_up - count(small)};
}

}  // namespace evs
