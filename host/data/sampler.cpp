#include "host/data/sampler.h"

#include <fmt/format.h>

#include <array>

#include "evs/error.h"
#include "host/data/random.h"
#include "host/io/parallel.h"

namespace evs {
namespace {

// An image is given up once fewer than 1 try in 200 has passed, which a flat one shows in 2,000.
constexpr int64_t kFreeTries = 2000;
constexpr int64_t kTriesPerPatch = 200;
constexpr int kMostImagesInMemory = 8;

/// Cuts patches out of images and normalises them.
class Cutter {
 public:
  explicit Cutter(const Config& config)
      : size_(config.integer("data.patch_size")),
        min_contrast_(config.number("data.min_contrast")),
        centered_(config.text("data.normalization") != "max"),
        standardized_(config.text("data.normalization") == "standardized") {}

  [[nodiscard]] int size() const { return size_; }

  /// False if the patch has too little contrast or a pixel that is not a number.
  bool cut(std::span<float> patch, const Array& image, int x, int y) const {
    for (int64_t row = 0; row < size_; ++row) {
      std::copy_n(&image.row(y + row)[x], size_, &patch[row * size_]);
    }
    double sum = 0;
    double squares = 0;
    float peak = 0;
    for (const float value : patch) {
      sum += value;
      squares += double{value} * value;
      peak = std::max(peak, value);
    }
    const auto count = static_cast<double>(patch.size());
    const double mean = sum / count;
    const double deviation = std::sqrt(std::max(squares / count - mean * mean, 0.0));
    const double divisor = standardized_ ? deviation : peak;
    if (!(peak > 0 && divisor > 0 && deviation >= min_contrast_ * peak)) return false;
    for (float& value : patch)
      value = static_cast<float>((value - (centered_ ? mean : 0)) / divisor);
    return true;
  }

 private:
  int size_;
  double min_contrast_;
  bool centered_;
  bool standardized_;
};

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
  PatchSet(const Config& config, bool validation, int images)
      : cutter_(config), seed_(config.seed("data.seed")), validation_(validation) {
    const int count = config.integer(validation ? "data.validation_patches" : "data.patches");
    patches = Array({count, cutter_.size(), cutter_.size()});
    const Site site = validation ? Site::kValidationPatches : Site::kTrainingPatches;
    for (int image = 0; image < images; ++image) {
      supplies.push_back({Random({seed_, static_cast<uint64_t>(image), site}), 0, 0, false, {}});
    }
    supplies[0].wanted.resize(count);
    std::iota(supplies[0].wanted.begin(), supplies[0].wanted.end(), 0);
  }

  /// Deals the unfilled rows evenly to the images that have not given up, and returns their number.
  size_t deal() {
    std::vector<int> rows;
    std::vector<Supply*> open;
    for (Supply& supply : supplies) {
      rows.insert(rows.end(), supply.wanted.begin(), supply.wanted.end());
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

  void fill_from(int index, const Array& image) {
    Supply& supply = supplies[index];
    const int across = image.cols() - cutter_.size() + 1;
    const int down = image.rows() - cutter_.size() + 1;
    while (!supply.wanted.empty()) {
      if (across < 1 || down < 1 || ++supply.tries > kFreeTries + kTriesPerPatch * supply.given) {
        supply.exhausted = true;
        return;
      }
      const int x = supply.random.below(across);
      const int y = supply.random.below(down);
      if (owns(index, y * across + x) &&
          cutter_.cut(patches.row(supply.wanted.back()), image, x, y)) {
        supply.wanted.pop_back();
        ++supply.given;
      }
    }
  }

  Array patches;
  std::vector<Supply> supplies;

 private:
  /// A coin gives each position to one set, so no validation patch is also a training patch.
  [[nodiscard]] bool owns(int image, int position) const {
    const RandomKey key{seed_, static_cast<uint64_t>(image), Site::kPatchSplit};
    return (philox(key, position)[0] % 2 == 1) == validation_;
  }

  Cutter cutter_;
  uint64_t seed_;
  bool validation_;
};

[[noreturn]] void refuse(const Config& config, int images, int small_images) {
  const int size = config.integer("data.patch_size");
  if (small_images == images) {
    throw InputError(fmt::format("every image is smaller than a patch of {0} x {0} pixels", size));
  }
  throw InputError(fmt::format(
      "the images have too little contrast: fewer than 1 in 100 patches of {0} x {0} pixels reach "
      "data.min_contrast = {1}",
      size, config.number("data.min_contrast")));
}

}  // namespace

SampledPatches sample_patches(const Config& config, int images,
                              const std::function<Image(int)>& load, int threads) {
  std::array sets{PatchSet(config, false, images), PatchSet(config, true, images)};
  std::vector<char> srgb(images);
  std::vector<char> small(images);
  const auto count = [](const auto& flags) {
    return static_cast<int>(std::ranges::count(flags, 1));
  };

  // Later rounds make up what flat images could not give. Each ends the work or retires an image.
  while (true) {
    const std::array missing{sets[0].deal(), sets[1].deal()};
    if (missing[0] + missing[1] == 0) break;
    if ((missing[0] > 0 && sets[0].exhausted()) || (missing[1] > 0 && sets[1].exhausted())) {
      refuse(config, images, count(small));
    }
    parallel_for(images, std::min(threads, kMostImagesInMemory), [&](int i) {
      if (sets[0].supplies[i].wanted.empty() && sets[1].supplies[i].wanted.empty()) return;
      const Image image = load(i);
      srgb[i] = static_cast<char>(image.was_srgb);
      small[i] = static_cast<char>(std::ranges::min(image.luminance.shape) <
                                   config.integer("data.patch_size"));
      for (PatchSet& set : sets) set.fill_from(i, image.luminance);
    });
  }

  int gave_up = 0;
  for (int i = 0; i < images; ++i) {
    if (sets[0].supplies[i].exhausted || sets[1].supplies[i].exhausted) ++gave_up;
  }
  return {std::move(sets[0].patches), std::move(sets[1].patches), count(srgb), count(small),
          gave_up - count(small)};
}

}  // namespace evs
